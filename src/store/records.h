#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/store.h"

/// The rows that saved jobs and syncs keep alike.
namespace ladle::store {

/// Throws a usage Error for a name that cannot be listed on a line. `owner` is such as "A job's".
void check_name(const std::string& name, std::string_view owner);

/// The columns progress, promise_token, promise_target and promise_progress, as literals and from their values.
std::array<std::string, 4> checkpoint_values(Database& database, const Checkpoint& checkpoint);
Checkpoint checkpoint_in(std::span<const std::optional<std::string>> values);

/// `table` has the columns of ladle_runs. Saving needs a transaction, and keeps only the latest runs.
void save_run(Database& database, std::string_view table, const std::string& name, const Run& run);
std::vector<Run> read_runs(Database& database, std::string_view table, const std::string& name, int limit);

/// In this release's format. Without `create`, null if there is no store there.
std::unique_ptr<Database> open_database(const db::Url& url, bool create);

}  // namespace ladle::store
