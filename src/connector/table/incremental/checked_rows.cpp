#include "connector/table/incremental/checked_rows.h"

#include <algorithm>

#include "core/error.h"
#include "db/drivers/names.h"

namespace ladle {
namespace {

// These give every range of one run the same value, and the next run another.
constexpr std::string_view kCalendarWords = " age curdate current_date unix_timestamp utc_date ";

}  // namespace

CheckedRows::CheckedRows(db::Connection& connection, const TableSpec& spec, const std::string& check_column,
                         bool parallel)
    : connection_(connection), selection_(select_rows(connection, spec, parallel)) {
  if (const auto shape = selection_.query) find_in_query(*shape, check_column);
  if (selection_.table) find_in_table(*selection_.table, spec.table, check_column);
}

void CheckedRows::find_in_table(const db::Table& table, const std::string& shown, const std::string& name) {
  const db::Dialect& dialect = connection_.dialect();
  const std::string& exact =
      table.columns[require_column_index(dialect, table.columns, name, true, shown, "--check-column")];
  sql_ = dialect.quote(exact);
  const db::ResultColumn* taken = selection_.find_column(exact);
  column_ = taken != nullptr ? *taken : selection_.describe(connection_, sql_);
  tables_ = {table.sql_name};
  repeatable_ = table.obstacle.empty();
}

bool CheckedRows::take_column(const std::string& sql) {
  try {
    column_ = selection_.describe(connection_, sql);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kTransient || error.kind() == ErrorKind::kCancelled) throw;
    return false;
  }
  sql_ = sql;
  return true;
}

void CheckedRows::find_in_query(const db::QueryShape& shape, const std::string& name) {
  const db::Dialect& dialect = connection_.dialect();
  const db::Footprint footprint = connection_.inspect(shape);
  tables_ = footprint.tables;
  repeatable_ = shape.obstacle.empty() && footprint.obstacle.empty() &&
                std::ranges::none_of(shape.names, [](const std::string& word) {
                  return kCalendarWords.contains(" " + lower(word) + " ");
                });

  // As in Sqoop, the condition goes where $CONDITIONS is, unless that could change the result or the name is an alias.
  std::vector<std::string> parts = split(name, '.');
  const std::string bare = parts.empty() ? "" : parts.back();
  if (shape.obstacle.empty()) {
    for (std::string& part : parts) part = dialect.quote(part);
    if (take_column(join(parts, ".")) || take_column(lower(join(parts, ".")))) return;
  }
  std::vector<std::string> names;
  names.reserve(selection_.columns.size());
  for (const db::ResultColumn& result : selection_.columns) names.push_back(result.column.name);
  const size_t index = require_column_index(dialect, names, std::ranges::contains(names, name) ? name : bare, true,
                                            "--query", "--check-column");
  column_ = selection_.columns[index];
  sql_ = dialect.quote(names[index]);
  selection_.rows = {.select = "SELECT *",
                     .from = fmt::format("({}{}\n) ladle_rows", shape.with(db::kAlwaysTrue),
                                         shape.ordered_without_limit ? dialect.keep_order : "")};
  selection_.query = {.pieces = {selection_.rows.where("") + " WHERE ", ""}};
  if (std::exchange(selection_.split_key, std::nullopt))
    selection_.obstacle = fmt::format("'{}' names a column only in the query's result", name);
}

bool CheckedRows::is_key() const {
  return selection_.key.size() == 1 && selection_.columns[selection_.key.front()].column.name == column().name;
}

std::optional<std::string> CheckedRows::integer_key() const {
  if (selection_.key.size() != 1) return std::nullopt;
  const Column& key = selection_.columns[selection_.key.front()].column;
  return key.is_integer() ? std::optional(connection_.dialect().quote(key.name)) : std::nullopt;
}

std::optional<std::string> CheckedRows::greatest(const std::string& value, const std::string& condition) const {
  return connection_.query(selection_.rows.selecting(fmt::format("MAX({})", value)).where(condition)).at(0).at(0);
}

int64_t CheckedRows::count(const std::string& condition, int64_t limit) const {
  const std::string rows = selection_.rows.selecting("1 AS ladle_one").where(condition);
  if (!connection_.dialect().has_limit) return std::ssize(connection_.first_rows(rows, limit));
  const std::string sql = fmt::format("SELECT COUNT(*) FROM ({} LIMIT {}) ladle_counted", rows, limit);
  return std::stoll(db::text_at(connection_.query(sql).at(0), 0));
}

db::FenceRequest CheckedRows::fence_request(const std::string& range) const {
  return {.rows = selection_.rows, .tables = tables_, .column = column().name, .value = sql_, .range = range};
}

void CheckedRows::check_boundaries(const std::string& condition) {
  if (selection_.boundary_query.empty()) return;
  const std::string outside = fmt::format("NOT ({})", boundary_condition(connection_, selection_));
  if (!condition.empty() && count(db::both(condition, outside), 1) > 0) {
    fail(ErrorKind::kUsage,
         "--boundary-query leaves out some of the new rows, and the last value would pass them for good. Leave it out, "
         "or choose the rows with --where.");
  }
  selection_.boundary_query.clear();
}

Selection CheckedRows::narrowed(const std::string& condition) const {
  Selection selection = selection_;
  if (condition.empty()) return selection;
  selection.rows.filter = db::both(selection.rows.filter, condition);
  if (selection.query) {
    selection.query->pieces.front() += fmt::format("({}) AND ", condition);
    selection.scope.query = selection.query->with(db::kAlwaysTrue);
  }
  return selection;
}

std::string either(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : fmt::format("({}) OR ({})", a, b);
}

}  // namespace ladle
