#pragma once

#include <stop_token>
#include <string>

#include "connector/table/sink.h"
#include "connector/table/source.h"

/// As Trial::run.
namespace ladle {

std::string try_reading(const TableRead& read, int readers, const std::stop_token& stop);
std::string try_loading(const TableLoad& table, const std::stop_token& stop);

}  // namespace ladle
