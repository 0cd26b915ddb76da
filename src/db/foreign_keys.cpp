#include "db/foreign_keys.h"

#include <ranges>

namespace ladle::db {

std::string TableName::sql(const Dialect& dialect) const {
  return (schema.empty() ? "" : dialect.quote(schema) + ".") + dialect.quote(name);
}

bool TableName::is(const std::string& sql_name, const Dialect& dialect) const {
  const auto is_it = [&](const std::string& own) {
    return dialect.columns_ignore_case ? equal_ignoring_case(own, sql_name) : own == sql_name;
  };
  return is_it(sql(dialect)) || (is_at_hand && is_it(dialect.quote(name)));
}

std::vector<ForeignKey> list_foreign_keys(Connection& connection) {
  const Dialect& dialect = connection.dialect();
  std::vector<ForeignKey> keys;
  for (const Row& row : connection.query(std::string(dialect.list_foreign_keys))) {
    const auto table_at = [&](size_t i) {
      return TableName{
          .schema = text_at(row, i), .name = text_at(row, i + 1), .is_at_hand = text_at(row, i + 2) == "1"};
    };
    const TableName table = table_at(1);
    if (keys.empty() || keys.back().name != text_at(row, 0) || keys.back().table.sql(dialect) != table.sql(dialect))
      keys.push_back({.name = text_at(row, 0), .table = table, .parent = table_at(5)});
    ForeignKey& key = keys.back();
    key.columns.push_back(text_at(row, 4));
    key.parent_columns.push_back(text_at(row, 8));
    const std::string rules = text_at(row, 9);
    key.definition = rules.starts_with("FOREIGN KEY") ? rules : reference_sql(dialect, key) + rules;
  }
  return keys;
}

bool checks_references(Connection& connection) {
  const std::string sql(connection.dialect().checks_references);
  return sql.empty() || first_value(connection.query(sql)) == "1";
}

bool owns_table(Connection& connection, const TableName& table) {
  return !connection
              .query(
                  fmt::format("SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = {}"
                              " AND relname = {} AND pg_has_role(relowner, 'USAGE')",
                              connection.literal(table.schema, {}), connection.literal(table.name, {})))
              .empty();
}

int64_t count_orphans(Connection& connection, const ForeignKey& key) {
  return std::stoll(first_value(connection.query(count_orphans_sql(connection.dialect(), key))));
}

std::string reference_sql(const Dialect& dialect, const ForeignKey& key) {
  return fmt::format("FOREIGN KEY ({}) REFERENCES {} ({})", dialect.quoted_list(key.columns), key.parent.sql(dialect),
                     dialect.quoted_list(key.parent_columns));
}

std::string add_key_sql(const Dialect& dialect, const ForeignKey& key) {
  return fmt::format("ALTER TABLE {} ADD {}{}", key.table.sql(dialect),
                     key.name.empty() ? "" : "CONSTRAINT " + dialect.quote(key.name) + " ", key.definition);
}

std::string drop_key_sql(const Dialect& dialect, const ForeignKey& key) {
  return fmt::format("ALTER TABLE {} DROP {} {}", key.table.sql(dialect),
                     dialect.mysql_syntax ? "FOREIGN KEY" : "CONSTRAINT", dialect.quote(key.name));
}

std::string count_orphans_sql(const Dialect& dialect, const ForeignKey& key) {
  std::vector<std::string> matches;
  std::string unmatched = fmt::format("p.{} IS NULL", dialect.quote(key.parent_columns.front()));
  for (const auto& [column, parent] : std::views::zip(key.columns, key.parent_columns)) {
    matches.push_back(fmt::format("p.{} = c.{}", dialect.quote(parent), dialect.quote(column)));
    unmatched += fmt::format(" AND c.{} IS NOT NULL", dialect.quote(column));
  }
  return fmt::format("SELECT COUNT(*) FROM {} c LEFT JOIN {} p ON {} WHERE {}", key.table.sql(dialect),
                     key.parent.sql(dialect), join(matches, " AND "), unmatched);
}

}  // namespace ladle::db
