#pragma once

#include <string>

#include "cli/invocation.h"

namespace ladle::cli {

int run_create_hive_table_tool(const Invocation& invocation);

/// The statements that would create the Hive table for the table `source`, if that were new, and if `loads`, fill it.
std::string hive_script(const Arguments& arguments, const std::string& source, const Schema& columns, bool loads);
/// For --hive-ddl-only. Returns the exit status.
int print_hive_script(const JobSpec& spec);

}  // namespace ladle::cli
