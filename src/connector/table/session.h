#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "connector/table/replacement.h"
#include "connector/table/stand_in.h"
#include "connector/table/target.h"

namespace ladle {

/// A connection that loads, and what the catalog says there about a job's target.
struct LoadSession {
  /// Connects, and throws a usage Error if the target does not exist and is not to be created.
  LoadSession(db::ConnectOptions options, TargetSpec named, const std::stop_token& stop);

  bool is_staged() const { return !spec.staging_table.empty(); }
  /// The rows go first to a table where the target's readers do not see them.
  bool loads_aside() const { return is_staged() || stand_in; }
  db::Target describe(const std::string& table, bool ignore_case) const;
  /// Once `plan` and any `staging` are set: where the rows are loaded. Throws a usage Error for a staging table that
  /// could not hold them.
  db::Load first_load() const;

  /// Once `plan` is set, these two are all else that happens in the transaction which changes the target: before its
  /// rows, and after them. To `validate` is to count the table's rows.
  void before_rows(bool validate);
  void after_rows(int64_t inserted);

  db::ConnectOptions database;
  TargetSpec spec;
  std::unique_ptr<db::Connection> connection;
  std::unique_ptr<db::Loading> loading;
  /// Unset until a table that is to be created has been.
  std::optional<db::Target> target;
  db::Target staging;
  /// If there is one, `target` describes it.
  std::optional<StandIn> stand_in;
  LoadPlan plan;
  std::optional<Replacement> replacement;
  std::optional<int64_t> rows_before;
};

}  // namespace ladle
