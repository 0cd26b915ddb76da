#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "connector/table_target.h"
#include "db/url.h"

/// The properties of Sqoop's direct connector for Oracle. They count only where Sqoop would have used it.
namespace ladle::cli {

void apply_oraoop(const Arguments& arguments, db::JdbcSettings& settings);
void apply_oraoop(const Arguments& arguments, TargetSpec& target);

/// Those that would change which rows move, and that we cannot carry out.
std::vector<std::string> refused_oraoop_properties(const Arguments& arguments);
/// Whether it would have written dates and timestamps in Oracle's own text.
bool oraoop_printed_times(const Arguments& arguments);

}  // namespace ladle::cli
