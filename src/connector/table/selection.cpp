#include "connector/table/selection.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/limits.h"
#include "core/log.h"
#include "db/drivers/names.h"

namespace ladle {
namespace {

class TableSelector {
 public:
  TableSelector(db::Connection& connection, const TableSpec& spec)
      : connection_(connection),
        spec_(spec),
        table_(require_table(connection, spec.schema, spec.table, spec.names_ignore_case)) {}

  Selection select(bool parallel) {
    std::vector<std::string> names = wanted_columns();
    selection_.width = names.size();
    for (const std::string& part : table_.primary_key) {
      if (!std::ranges::contains(names, part)) names.push_back(part);
      selection_.key.push_back(std::ranges::find(names, part) - names.begin());
    }
    selection_.rows = db::RowSet{.from = table_.sql_name + table_.hints, .filter = spec_.where}.selecting(
        connection_.dialect().quoted_list(names));
    selection_.columns = connection_.describe(selection_.rows.where(""));
    for (const auto& [name, texts] : spec_.sought) seek(require_column(name, "the key"), texts);
    selection_.scope.tables = {table_.sql_name};
    selection_.direct = spec_.direct && spec_.split_limit <= 0;
    selection_.lasting_ranges = spec_.lasting_ranges;
    selection_.masked = spec_.masked;

    const std::string split_by = find_split_by();
    const std::string& leading =
        split_by.empty() && !table_.primary_key.empty() ? table_.primary_key.front() : split_by;
    selection_.bounded = leading.empty() ? "" : sql_of(leading);
    if (parallel || spec_.lasting_ranges) choose_split_key(leading);
    selection_.table = std::move(table_);
    return std::move(selection_);
  }

 private:
  std::string require_column(const std::string& name, std::string_view option) const {
    return table_.columns[require_column_index(connection_.dialect(), table_.columns, name, spec_.names_ignore_case,
                                               spec_.table, option)];
  }

  // Only these kinds have texts that every database reads back as the same value.
  void seek(const std::string& name, std::vector<std::string> texts) {
    const db::ResultColumn* found = selection_.find_column(name);
    if (found == nullptr || (!found->column.is_integer() && found->column.kind != Kind::kString)) return;
    for (std::string& text : texts) text = connection_.literal(text, found->column);
    selection_.rows.filter =
        db::both(selection_.rows.filter, fmt::format("{} IN ({})", sql_of(name), join(texts, ", ")));
  }

  // A column's name or else, as for Sqoop's generic connector, any expression.
  std::string find_split_by() {
    if (spec_.split_by.empty()) return "";
    try {
      return require_column(spec_.split_by, "--split-by");
    } catch (const Error& no_column) {
      expression_ = fmt::format("({})", spec_.split_by);
      try {
        selection_.describe(connection_, expression_);
      } catch (const Error& refusal) {
        const bool is_word = spec_.split_by.find_first_of("( +-*/%") == std::string::npos;
        if (refusal.kind() != ErrorKind::kUsage || !is_word) throw;
        fail(no_column.kind(), "{}", no_column.what());
      }
    }
    return expression_;
  }

  std::string sql_of(const std::string& name) const {
    return name == expression_ ? name : connection_.dialect().quote(name);
  }

  // Ranges of a value that changes from one statement to the next would miss rows.
  bool is_steady(const std::string& name) const {
    if (name != expression_) return true;
    const db::QueryShape shape = db::scan_query(
        fmt::format("SELECT {} FROM {} WHERE $CONDITIONS", name, table_.sql_name), connection_.dialect());
    return shape.obstacle.empty() && !connection_.inspect(shape).blames_query;
  }

  std::vector<std::string> wanted_columns() const {
    if (table_.columns.empty()) fail(ErrorKind::kUsage, "Table '{}' has no columns.", spec_.table);
    if (spec_.columns.empty() && table_.has_unlisted_columns) {
      fail(ErrorKind::kUsage, "Access is denied to some columns of table '{}'. Name the others with --columns.",
           spec_.table);
    }
    if (spec_.columns.empty()) return table_.usual_columns();
    std::vector<std::string> names = spec_.columns;
    for (std::string& name : names) name = require_column(name, "--columns");
    return names;
  }

  // The leading ones of `names` that ranges can be made of.
  std::vector<db::KeyPart> orderable_parts(const std::vector<std::string>& names) const {
    std::vector<db::KeyPart> parts;
    for (const std::string& name : names) {
      const std::string sql = sql_of(name);
      const db::ResultColumn* known = selection_.find_column(name);
      const db::ResultColumn column = known != nullptr ? *known : selection_.describe(connection_, sql);
      if (!column.orderable || !is_steady(name) || std::ranges::contains(spec_.masked, lower(name))) break;
      parts.push_back({.sql = sql, .column = column.column});
    }
    return parts;
  }

  // The cheapest way to find rows is taken whatever --split-by says, since that changes only which file a row is in.
  std::optional<db::SplitKey> best_key(const std::string& leading) const {
    const auto by_column = [this](const std::string& name) -> std::optional<db::SplitKey> {
      auto parts = orderable_parts({name});
      if (parts.empty()) return std::nullopt;
      return db::SplitKey{.parts = std::move(parts), .widest = spec_.split_limit};
    };
    // A row keeps its primary key, but may move to another address or get another value in any other column.
    if (spec_.split_limit > 0 && !leading.empty() && !spec_.lasting_ranges) {
      if (auto key = by_column(leading)) return key;
    }
    if (!table_.row_address.empty() && (!spec_.lasting_ranges || table_.address_is_key)) {
      const Column address{.kind = table_.pages ? Kind::kString : Kind::kInt64};
      return db::SplitKey{.parts = {{.sql = table_.row_address, .column = address}},
                          .nullable = false,
                          .primary = true,
                          .pages = table_.pages};
    }
    auto parts = orderable_parts(table_.primary_key);
    if (table_.obstacle.empty() && !parts.empty() && parts.size() == table_.primary_key.size()) {
      return db::SplitKey{.parts = std::move(parts), .nullable = false, .primary = true};
    }
    if (leading.empty() || spec_.lasting_ranges) return std::nullopt;
    auto key = by_column(leading);
    for (auto part = table_.primary_key.begin(); !key && part != table_.primary_key.end(); ++part)
      key = by_column(*part);
    return key;
  }

  // Further connections and files would cost more than the rows. Only a table that has a key of its own is sure to give
  // its first rows at once.
  bool is_small(const db::SplitKey& key) const {
    const int64_t most = environment_limit("LADLE_SMALL_TABLE_ROWS", 128, 0);
    if (most == 0 || !key.primary || spec_.lasting_ranges || table_.pages > most) return false;
    return connection_.dialect().has_limit &&
           connection_.query(fmt::format("SELECT 1 FROM {} LIMIT 1 OFFSET {}", table_.sql_name, most)).empty();
  }

  void choose_split_key(const std::string& leading) {
    if (!table_.obstacle.empty() && !spec_.independent_readers) {
      selection_.obstacle = table_.obstacle;
      return;
    }
    if (!leading.empty() || !spec_.one_reader_without_key) selection_.split_key = best_key(leading);
    if (selection_.split_key) {
      if (is_small(*selection_.split_key)) selection_.split_key.reset();
      return;
    }
    if (spec_.lasting_ranges) {
      selection_.obstacle =
          fmt::format("'{}' has no primary key whose ranges a later run could go on from", spec_.table);
      return;
    }
    selection_.obstacle = leading.empty()
                              ? fmt::format("'{}' has no primary key, and no --split-by was given", spec_.table)
                              : fmt::format("ranges of {} could miss rows",
                                            leading == expression_ ? leading : "column '" + leading + "'");
  }

  db::Connection& connection_;
  const TableSpec& spec_;
  db::Table table_;
  std::string expression_;  // Of --split-by, if that is no column.
  Selection selection_;
};

Selection select_query(db::Connection& connection, const TableSpec& spec, bool parallel) {
  const db::QueryShape shape = db::scan_query(spec.query, connection.dialect());
  Selection selection{.columns = connection.describe(shape.with(db::kAlwaysTrue)),
                      .rows = {.select = shape.select, .from = shape.from, .filter = shape.filter},
                      .query = shape,
                      .scope = {.query = shape.with(db::kAlwaysTrue)},
                      .obstacle = shape.obstacle,
                      .bounded = spec.split_by.empty() ? "" : fmt::format("({})", spec.split_by)};
  selection.width = selection.columns.size();
  if (selection.width == 0) fail(ErrorKind::kUsage, "The query returns no columns.");
  if (!parallel || !selection.obstacle.empty()) return selection;

  db::Footprint footprint = connection.inspect(shape);
  selection.scope.tables = std::move(footprint.tables);
  selection.obstacle = spec.split_by.empty() ? "no --split-by was given" : footprint.obstacle;
  if (!selection.obstacle.empty()) return selection;
  const db::ResultColumn key = selection.describe(connection, selection.bounded);
  if (key.orderable) {
    selection.split_key = {.parts = {{.sql = selection.bounded, .column = key.column}}};
  } else {
    selection.obstacle = fmt::format("ranges of {} could miss rows, because of its type", spec.split_by);
  }
  return selection;
}

}  // namespace

const db::ResultColumn* Selection::find_column(const std::string& name) const {
  const auto found = std::ranges::find_if(columns, [&](const auto& each) { return each.column.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

db::ResultColumn Selection::describe(db::Connection& connection, const std::string& expression) const {
  return connection.describe(rows.selecting(expression).where("")).at(0);
}

int Selection::useful_readers(int offered) const {
  if (!split_key) return 1;
  return static_cast<int>(std::clamp<int64_t>(split_key->pages.value_or(offered), 1, offered));
}

Selection select_rows(db::Connection& connection, const TableSpec& spec, bool parallel) {
  Selection selection =
      spec.query.empty() ? TableSelector(connection, spec).select(parallel) : select_query(connection, spec, parallel);
  std::set<std::string> seen;
  for (const db::ResultColumn& result : selection.columns) {
    if (!seen.insert(result.column.name).second) {
      fail(ErrorKind::kUsage, "Duplicate Column identifier specified: '{}'. Give each column a name of its own.",
           result.column.name);
    }
  }
  selection.boundary_query = spec.boundary_query;
  if (spec.boundary_query.empty()) {
    selection.bounded.clear();
  } else if (selection.bounded.empty()) {
    fail(ErrorKind::kUsage, "--boundary-query needs a primary key or --split-by, to know which column it bounds.");
  }
  return selection;
}

std::string boundary_condition(db::Connection& connection, const Selection& selection) {
  const db::Dialect& dialect = connection.dialect();
  std::string sql = db::scan_query(selection.boundary_query, dialect).with(db::kAlwaysTrue);
  log::sqoop_line("db.DataDrivenDBInputFormat", "BoundingValsQuery: " + redact(sql));
  const std::vector<db::ResultColumn> columns = connection.describe(sql);
  if (columns.size() != 2)
    fail(ErrorKind::kUsage, "--boundary-query must return two columns: the least and the greatest value.");
  if (columns.front().column.kind == Kind::kFloat && !columns.front().orderable) {
    fail(ErrorKind::kUsage,
         "--boundary-query returns a FLOAT, which the server prints inexactly. Add 0e0 to both bounds.");
  }
  if (dialect.key_text != "{}") {
    sql = fmt::format("WITH ladle_bounds (low, high) AS ({}) SELECT {}, {} FROM ladle_bounds", sql,
                      db::fill(dialect.key_text, "low"), db::fill(dialect.key_text, "high"));
  }
  const std::vector<db::Row> rows = connection.query(sql);
  if (rows.empty()) fail(ErrorKind::kUsage, "--boundary-query returned no row.");
  const auto limit = [&](size_t i, std::string_view comparison) {
    const std::optional<std::string>& value = rows.front()[i];
    const std::string literal = value ? connection.literal(*value, columns[i].column) : "NULL";
    return literal == "NULL" ? "" : fmt::format("{} {} {}", selection.bounded, comparison, literal);
  };
  const std::string within = db::both(limit(0, ">="), limit(1, "<="));
  return (within.empty() ? "1 = 0" : within) + " OR " + db::fill(dialect.is_null, selection.bounded);
}

std::optional<db::Estimate> estimate_rows(db::Connection& connection, const Selection& selection) {
  const auto estimate = connection.estimate(selection.sql());
  if (estimate || !selection.split_key || !selection.split_key->primary || !selection.rows.filter.empty())
    return estimate;
  // A database that makes no guesses still counts a whole table by its key, without decoding it.
  return db::Estimate{.rows = db::count_rows(connection, selection.rows)};
}

}  // namespace ladle
