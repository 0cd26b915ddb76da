#pragma once

#include <string>
#include <vector>

#include "db/url.h"
#include "option/arguments.h"

/// The properties of Sqoop's direct connector for Oracle. They count only where Sqoop would have used it.
namespace ladle {

void apply_oraoop(const Arguments& arguments, db::JdbcSettings& settings);
void apply_oraoop(const Arguments& arguments, std::vector<std::string>& update_key, bool& upserts);

/// Those that would change which rows move, and that we cannot carry out.
std::vector<std::string> refused_oraoop_properties(const Arguments& arguments);
/// Whether it would have written dates and timestamps in Oracle's own text.
bool oraoop_printed_times(const Arguments& arguments);

}  // namespace ladle
