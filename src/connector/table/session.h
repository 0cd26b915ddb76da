#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "connector/table/target.h"

namespace ladle {

/// A connection that loads, and what the catalog says there about a job's target.
struct LoadSession {
  /// Connects, and throws a usage Error if the target does not exist and is not to be created.
  LoadSession(db::ConnectOptions options, TargetSpec named, const std::stop_token& stop);

  bool is_staged() const { return !spec.staging_table.empty(); }
  db::Target describe(const std::string& table, bool ignore_case) const;
  /// Once `plan` and any `staging` are set: where the rows are loaded. Throws a usage Error for a staging table that
  /// could not hold them.
  db::Load first_load() const;

  /// For --validate, within the transaction: before the rows, and after them.
  void count_rows_before();
  void check_rows_gained(int64_t inserted) const;

  db::ConnectOptions database;
  TargetSpec spec;
  std::unique_ptr<db::Connection> connection;
  std::unique_ptr<db::Loading> loading;
  /// Unset until a table that is to be created has been.
  std::optional<db::Target> target;
  db::Target staging;
  LoadPlan plan;
  std::optional<int64_t> rows_before;
};

}  // namespace ladle
