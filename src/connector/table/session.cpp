#include "connector/table/session.h"

#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "db/key_ranges.h"

namespace ladle {
namespace {

int64_t rows_in(const LoadSession& session) {
  return static_cast<int64_t>(db::count_rows(*session.connection, {.from = session.plan.load.target.sql_name}));
}

// Only a stored routine could still end the transaction, which is beyond us.
void check_statements(std::string_view script, std::string_view option, const db::Dialect& dialect) {
  constexpr std::string_view kEnding = " abort begin commit end prepare release rollback savepoint start ";
  constexpr std::string_view kChangingRows = " call delete do insert merge replace select set update with ";
  for (const db::SqlStatement& statement : db::split_statements(script, dialect)) {
    const std::string verb = " " + statement.verb + " ";
    const bool commits = kEnding.contains(verb) || (verb == " set " && lower(statement.text).contains("autocommit"));
    if (!commits && (dialect.has_transactional_ddl || kChangingRows.contains(verb))) continue;
    fail(ErrorKind::kUsage,
         "--{} runs in the load's transaction, which '{:.60}' would end. Run it by itself, with eval{}.", option,
         statement.text, statement.verb == "truncate" ? ", or use --replace" : "");
  }
}

void run_statements(db::Connection& connection, std::string_view script, std::string_view option) {
  for (const db::SqlStatement& statement : db::split_statements(script, connection.dialect())) {
    try {
      connection.query(statement.text);
    } catch (const Error& error) {
      if (!db::is_refusal(error)) throw;
      fail(error.kind(), "--{} failed. {}", option, error.what());
    }
  }
}

}  // namespace

LoadSession::LoadSession(db::ConnectOptions options, TargetSpec named, const std::stop_token& stop)
    : database(std::move(options)), spec(std::move(named)) {
  database.purpose = db::Purpose::kLoad;
  connection = db::connect_database(database, stop);
  loading = connection->loading();
  check_statements(spec.before_sql, "before-sql", connection->dialect());
  check_statements(spec.after_sql, "after-sql", connection->dialect());
  target = find_target(*connection, *loading, spec);
  if (target && spec.replaces) replacement.emplace(*connection, target->sql_name, spec.keys_are_lifted);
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
    const db::TargetColumn* twin = find_column(staging, name);
    if (twin == nullptr || !db::holds_all_of(*twin, *step.target)) {
      fail(ErrorKind::kUsage, "The staging table '{}' needs a column '{}' of type {}, as the target has.",
           spec.staging_table, name, step.target->sql_type);
    }
  }
  return load;
}

void LoadSession::before_rows(bool validate) {
  run_statements(*connection, spec.before_sql, "before-sql");
  if (replacement) replacement->clear(*loading);
  if (validate && spec.procedure.empty()) rows_before = rows_in(*this);
}

void LoadSession::after_rows(int64_t inserted) {
  if (const int64_t gained = rows_before ? rows_in(*this) - *rows_before : inserted; gained != inserted) {
    fail(ErrorKind::kData, "Error validating row counts: {} rows were inserted, and '{}' gained {}.", inserted,
         spec.table, gained);
  }
  run_statements(*connection, spec.after_sql, "after-sql");
  if (replacement) replacement->check();
}

}  // namespace ladle
