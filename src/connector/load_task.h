#pragma once

#include "connector/delegation.h"
#include "connector/table_target.h"

/// A table's rows when tasks on other machines load them, each in one transaction.
namespace ladle {

struct LoadBrief {
  db::ConnectOptions database;
  /// With a staging table, the task fills it and no more.
  TargetSpec target;
  /// Set if bad records are set aside.
  std::optional<int64_t> max_rejects;
};

Brief brief_of(const LoadBrief& load);
std::unique_ptr<TaskSink> make_load_task_sink(const Brief& brief, const TaskContext& context);

/// Adds the task's bad records to `rejects`, if there is one, and returns what it loaded. `outbox` is as in its
/// context.
db::LoadCounts adopt_load(const std::string& receipt, const Location& outbox, Rejects* rejects);

/// Why one INSERT from a staging table would not do what loading the target does; empty if it would.
std::string why_unstageable(const db::Load& load, const db::ConnectOptions& database, bool has_rejects);

/// The statement for a staging table with the columns that `load` fills, and none of their constraints.
std::string create_staging_sql(const db::Dialect& dialect, const std::string& sql_name, const db::Load& load);

}  // namespace ladle
