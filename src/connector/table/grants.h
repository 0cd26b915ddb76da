#pragma once

#include <stop_token>
#include <string>

#include "connector/table/sink.h"

namespace ladle {

/// The GRANT without which this load would be denied. Empty if it needs none, or the database cannot be asked. It
/// changes nothing.
std::string missing_grant(const TableLoad& load, const std::stop_token& stop);

}  // namespace ladle
