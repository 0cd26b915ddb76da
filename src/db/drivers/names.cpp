#include "db/drivers/names.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/log.h"
#include "db/key_ranges.h"

namespace ladle {

std::optional<db::Table> find_table(db::Connection& connection, const std::string& schema, const std::string& name,
                                    bool ignore_case) {
  auto table = connection.find_table(schema, name);
  if (!table && ignore_case) table = connection.find_table(lower(schema), lower(name));
  const size_t dot = name.find('.');
  if (table || !schema.empty() || dot == std::string::npos || dot == 0) return table;
  return find_table(connection, name.substr(0, dot), name.substr(dot + 1), ignore_case);
}

std::map<std::string, std::string> without_descendants(db::Connection& connection, const std::string& schema,
                                                       std::vector<std::string>& tables) {
  std::map<std::string, std::string> filters;
  const std::set<std::string> listed(std::from_range, tables);
  for (const db::Descent& descent : connection.list_descents(schema)) {
    if (!listed.contains(descent.ancestor) || !listed.contains(descent.table)) continue;
    if (descent.has_more_columns) {
      filters[descent.ancestor] = db::both(filters[descent.ancestor], descent.without);
    } else if (std::erase(tables, descent.table) > 0) {
      log::note(fmt::format("The rows of '{}' are imported with those of '{}'.", descent.table, descent.ancestor));
    }
  }
  return filters;
}

db::Table require_table(db::Connection& connection, const std::string& schema, const std::string& name,
                        bool ignore_case) {
  if (auto table = find_table(connection, schema, name, ignore_case)) return std::move(*table);
  fail(ErrorKind::kUsage, "There is no table '{}'{}.{}", name,
       schema.empty() ? "" : fmt::format(" in schema '{}'", schema),
       did_you_mean(name, connection.list_tables(schema, true)));
}

size_t require_column_index(const db::Dialect& dialect, std::span<const std::string> columns, const std::string& name,
                            bool ignore_case, std::string_view table, std::string_view named_by) {
  auto found = std::ranges::find(columns, dialect.shortened(name));
  if (found == columns.end() && (ignore_case || dialect.columns_ignore_case)) {
    found = std::ranges::find_if(columns, [&](const auto& column) { return equal_ignoring_case(column, name); });
  }
  if (found != columns.end()) return found - columns.begin();
  // Where Sqoop did not quote names, users quote reserved words themselves.
  if (const auto bare = dialect.unquoted(name))
    return require_column_index(dialect, columns, *bare, ignore_case, table, named_by);
  fail(ErrorKind::kUsage, "Table '{}' has no column '{}', which {} names.{}", table, name, named_by,
       did_you_mean(name, columns));
}

}  // namespace ladle
