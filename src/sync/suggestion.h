#pragma once

#include <stop_token>
#include <string>

#include "option/arguments.h"

namespace ladle::sync {

/// A commented sync file for the database that the options name, with a mode for each table. It holds no password.
std::string suggest_file(const Arguments& arguments, const std::stop_token& stop);

}  // namespace ladle::sync
