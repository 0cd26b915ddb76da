#pragma once

#include <climits>
#include <optional>
#include <string>
#include <string_view>

#include "core/characters.h"
#include "core/strings.h"

namespace ladle::db {

inline constexpr size_t kSortableTimeBytes = std::string_view("2024-01-31 23:59:00.000000").size();

/// How one database's SQL differs from the others'. In the templates, {} stands for an expression or a number.
struct Dialect {
  /// NUL if names cannot be quoted.
  char name_quote = '"';
  bool columns_ignore_case = false;

  // What the scanner of users' queries has to know.
  bool backslash_escapes = false;  // In strings.
  bool bracket_names = false;
  bool mysql_syntax = false;     // # comments, /*! code */, @variables, and || for OR.
  bool postgres_syntax = false;  // $$ strings $$, E'strings' and nested comments.

  /// A different number between 0 and 1 for each row, or for each value of the key {}. Empty if there is none.
  std::string_view random = "random()";
  /// The number of rows, however large.
  std::string_view count = "COUNT(*)";
  std::string_view is_null = "{} IS NULL";
  /// A key's value as text that Connection::literal takes.
  std::string_view key_text = "{}";
  /// The row address at which a page starts.
  std::string_view page_start;
  /// What a subquery needs at its end for its ORDER BY to be kept.
  std::string_view keep_order;

  std::string_view list_databases;
  /// Those of users that the session can reach, and its login as a GRANT takes it. Empty if we cannot ask.
  std::string_view list_schemas;
  std::string_view own_login;
  /// With that: an expression for the schema of new tables, and the start of the GRANT for making them in {}.
  std::string_view own_schema;
  std::string_view grant_creating;
  /// For each column of each foreign key, in order: the key's name; the table's schema, name and whether it is at hand;
  /// the column; the same four for the parent; and the key's actions or whole definition. Empty if we cannot ask.
  std::string_view list_foreign_keys;
  /// Outside a transaction, these ask whether the session checks foreign keys, and stop that. Empty if it always does.
  std::string_view checks_references;
  std::string_view ignore_references;
  /// Starts that again, even within a transaction. Only where keys can be hidden (Connection::check_hidden_keys).
  std::string_view heed_references;
  /// ALTER TABLE can add and drop constraints, and change a column's type.
  bool alters_definitions = true;
  /// A primary key that is added to a loaded table costs less than one that is kept up row by row.
  bool builds_keys_faster = false;
  /// Keeps other writers from the table {} until the transaction ends, where a DELETE of all its rows does not.
  std::string_view lock_out_writers;
  /// What an INSERT needs before its SELECT to fill an identity column.
  std::string_view overriding_identity;
  /// For a CREATE: a table whose rows need not outlast a crash, what lets a column hold NULL, and what ends the
  /// statement for the table to roll back.
  std::string_view scratch_table = "TABLE";
  std::string_view nullable;
  std::string_view transactional_table;
  /// The type that a text is cast to for a time without a zone.
  std::string_view timestamp_type = "timestamp";
  /// A date may be all zeros, and then equals 0.
  bool has_zero_dates = false;
  /// A condition compares an instant as the session's local time.
  bool compares_local_times = false;
  /// A float is shown with six digits unless it is widened.
  bool shortens_floats = false;
  /// An upsert matches on every unique key, and needs none.
  bool upserts_on_any_key = false;
  /// Past so many in one transaction, the server slows down for its other sessions.
  int most_savepoints = INT_MAX;
  bool has_transactional_ddl = true;
  /// Where dates and times are strings in whichever form their writer chose: that of {} in UTC, in kSortableTimeBytes.
  std::string_view sortable_time = "{}";
  /// What follows a select list for it to give no rows. {} is a table, for where there must be one.
  std::string_view no_rows = "WHERE 1 = 0";
  bool has_savepoints = true;
  /// LIMIT may end a statement or a subquery.
  bool has_limit = true;
  /// The server cuts a longer name to this many bytes.
  size_t longest_name = SIZE_MAX;
  /// ORDER BY is sure to put strings in the order in which their literals compare.
  bool sorts_as_it_compares = true;

  bool times_are_text() const { return sortable_time != "{}"; }
  char name_quote_end() const { return name_quote == '[' ? ']' : name_quote; }
  std::string quote(std::string_view name) const {
    if (name_quote == '\0') return std::string(name);
    const std::string end(1, name_quote_end());
    return name_quote + replace_all(name, end, end + end) + end;
  }
  std::string quoted_list(std::vector<std::string> names) const {
    for (std::string& name : names) name = quote(name);
    return join(names, ", ");
  }
  /// What the server makes of a name.
  std::string shortened(std::string_view name) const { return std::string(characters_within(name, longest_name)); }
  /// The name within the quotes, or nothing if it has none.
  std::optional<std::string> unquoted(std::string_view name) const {
    if (name.size() <= 2 || name.front() != name_quote || name.back() != name_quote_end()) return std::nullopt;
    return std::string(name.substr(1, name.size() - 2));
  }
};

inline constexpr size_t kLongestPostgresName = 63;
inline std::string as_postgres_keeps(std::string_view name) {
  return Dialect{.longest_name = kLongestPostgresName}.shortened(name);
}

/// These two add what holds for a server whether it is reached natively or through JDBC.
constexpr Dialect with_mysql_ways(Dialect dialect) {
  dialect.mysql_syntax = true;
  // Left to itself, a TIMESTAMP may turn NULL into the present time.
  dialect.nullable = " NULL";
  dialect.transactional_table = " ENGINE = InnoDB";
  dialect.timestamp_type = "DATETIME(6)";
  dialect.list_foreign_keys =
      "SELECT k.constraint_name, k.table_schema, k.table_name, k.table_schema = DATABASE(), column_name,"
      " referenced_table_schema, k.referenced_table_name, referenced_table_schema = DATABASE(), referenced_column_name,"
      " CONCAT(' ON DELETE ', delete_rule, ' ON UPDATE ', update_rule) FROM information_schema.key_column_usage k"
      // MariaDB shows the actions only to a login with more than SELECT on the whole schema.
      " LEFT JOIN information_schema.referential_constraints r ON r.constraint_schema = k.constraint_schema"
      " AND r.constraint_name = k.constraint_name AND r.table_name = k.table_name"
      " WHERE k.referenced_table_name IS NOT NULL ORDER BY 2, 3, 1, ordinal_position";
  dialect.list_schemas =
      "SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN ('information_schema', 'mysql',"
      " 'performance_schema', 'sys') ORDER BY 1";
  dialect.own_login =
      "SELECT CONCAT(QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', 1)), '@', QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', "
      "-1)))";
  dialect.own_schema = "DATABASE()";
  dialect.grant_creating = "GRANT CREATE, ALTER, DROP, REFERENCES, SELECT, INSERT, UPDATE, DELETE ON {}.*";
  dialect.checks_references = "SELECT @@foreign_key_checks";
  dialect.ignore_references = "SET foreign_key_checks = 0";
  dialect.heed_references = "SET foreign_key_checks = 1";
  dialect.has_zero_dates = dialect.compares_local_times = dialect.shortens_floats = dialect.upserts_on_any_key = true;
  return dialect;
}

constexpr Dialect with_postgres_ways(Dialect dialect) {
  dialect.postgres_syntax = true;
  dialect.scratch_table = "UNLOGGED TABLE";
  dialect.most_savepoints = 60;
  dialect.list_foreign_keys =
      "SELECT conname, tn.nspname, t.relname, pg_table_is_visible(t.oid)::int, ta.attname, pn.nspname, p.relname,"
      " pg_table_is_visible(p.oid)::int, pa.attname, pg_get_constraintdef(c.oid) FROM pg_constraint c"
      " CROSS JOIN generate_subscripts(conkey, 1) i JOIN pg_class t ON t.oid = conrelid"
      " JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace tn ON tn.oid = t.relnamespace"
      " JOIN pg_namespace pn ON pn.oid = p.relnamespace"
      " JOIN pg_attribute ta ON ta.attrelid = conrelid AND ta.attnum = conkey[i]"
      " JOIN pg_attribute pa ON pa.attrelid = confrelid AND pa.attnum = confkey[i]"
      " WHERE contype = 'f' AND coalesce(to_jsonb(c) ->> 'conparentid', '0') = '0' ORDER BY c.oid, i";
  dialect.list_schemas = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' ORDER BY 1";
  dialect.own_login = "SELECT quote_ident(current_user)";
  dialect.own_schema = "coalesce(current_schema(), 'public')";
  dialect.grant_creating = "GRANT USAGE, CREATE ON SCHEMA {}";
  dialect.lock_out_writers = "LOCK TABLE {} IN EXCLUSIVE MODE";
  return dialect;
}

/// `pattern` with `value` in place of every {}.
inline std::string fill(std::string_view pattern, std::string_view value) { return replace_all(pattern, "{}", value); }

}  // namespace ladle::db
