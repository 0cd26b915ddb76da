#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/transfer.h"
#include "job/run.h"

namespace ladle::cli {

/// Such as "1,000 rows".
std::string count_of(int64_t count, std::string_view noun);
/// What the user should know about the values, in sentences that each start with a space.
std::string remarks_on(const TransferResult& result);

/// What an import into `target` did, in one line.
std::string import_summary(const TransferResult& result, std::string_view target, double seconds);

/// The same for an export or a copy, which `verb` names.
std::string load_summary(const JobResult& job, std::string_view verb, std::string_view target, double seconds);

/// A heading and a line for each table; nothing if there are none.
std::vector<std::string> outcome_table(std::span<const TableResult> tables);

/// Under Sqoop's name, logs the lines about a finished job that scripts grep.
void log_sqoop_counters(const TaskResult& written, const std::string& job, double seconds, bool exported = false);

void log_validated();

}  // namespace ladle::cli
