#pragma once

#include <memory>
#include <optional>

#include "connector/connector.h"
#include "connector/table/target.h"

namespace ladle {

/// What the options say of a table or procedure to load.
struct TableLoad {
  db::ConnectOptions database;
  TargetSpec target;
  std::optional<Location> rejects_file;
  int64_t max_rejects = 100;
};

/// All rows go in in one transaction, unless TargetSpec::commit_per_task allows more. It connects at once, and throws a
/// usage Error if the target does not exist or could not be left as it was after a failure.
std::unique_ptr<Sink> open_table_sink(const TableLoad& load, WriteRequest request, const std::stop_token& stop);

}  // namespace ladle
