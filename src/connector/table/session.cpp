#include "connector/table/session.h"

#include <algorithm>

#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "db/key_ranges.h"

namespace ladle {
namespace {

int64_t rows_in(const LoadSession& session) {
  return static_cast<int64_t>(db::count_rows(*session.connection, {.from = session.plan.load.target.sql_name}));
}

}  // namespace

LoadSession::LoadSession(db::ConnectOptions options, TargetSpec named, const std::stop_token& stop)
    : database(std::move(options)), spec(std::move(named)) {
  database.purpose = db::Purpose::kLoad;
  connection = db::connect_database(database, stop);
  loading = connection->loading();
  target = find_target(*connection, *loading, spec);
}

db::Target LoadSession::describe(const std::string& table, bool ignore_case) const {
  return loading->describe_table(require_table(*connection, spec.schema, table, ignore_case));
}

// Values are checked against the target, so the staging table must hold whatever the target does.
db::Load LoadSession::first_load() const {
  if (!is_staged()) return plan.load;
  db::Load load{.target = staging};
  load.target.columns = plan.load.target.columns;
  for (const LoadPlan::Step& step : plan.steps) {
    if (!step.target) continue;
    const std::string& name = step.target->column.name;
    const auto twin = std::ranges::find(staging.columns, name, [](const db::TargetColumn& c) { return c.column.name; });
    if (twin == staging.columns.end() || !db::holds_all_of(*twin, *step.target)) {
      fail(ErrorKind::kUsage, "The staging table '{}' needs a column '{}' of type {}, as the target has.",
           spec.staging_table, name, step.target->sql_type);
    }
  }
  return load;
}

void LoadSession::count_rows_before() {
  if (spec.procedure.empty()) rows_before = rows_in(*this);
}

void LoadSession::check_rows_gained(int64_t inserted) const {
  if (!rows_before) return;
  if (const int64_t gained = rows_in(*this) - *rows_before; gained != inserted) {
    fail(ErrorKind::kData, "Error validating row counts: {} rows were inserted, and '{}' gained {}.", inserted,
         spec.table, gained);
  }
}

}  // namespace ladle
