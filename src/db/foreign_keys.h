#pragma once

#include <string>
#include <vector>

#include "db/connection.h"

namespace ladle::db {

/// A table as the catalog names it.
struct TableName {
  /// Empty where the database has none.
  std::string schema;
  std::string name;
  /// The session finds it by its name alone.
  bool is_at_hand = false;

  std::string sql(const Dialect& dialect) const;
  /// Whether it is the table with that Table::sql_name.
  bool is(const std::string& sql_name, const Dialect& dialect) const;
};

struct ForeignKey {
  std::string name;
  TableName table;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  /// As it follows ADD CONSTRAINT and its name, with its actions if the user can see them.
  std::string definition;
};

/// All that the user can see in the database. The dialect must have `list_foreign_keys`.
std::vector<ForeignKey> list_foreign_keys(Connection& connection);

/// Whether the session checks foreign keys at all.
bool checks_references(Connection& connection);
/// Whether the user may drop a table's constraints, where that is the only way past them.
bool owns_table(Connection& connection, const TableName& table);
int64_t count_orphans(Connection& connection, const ForeignKey& key);

/// FOREIGN KEY (...) REFERENCES ... (...)
std::string reference_sql(const Dialect& dialect, const ForeignKey& key);
std::string add_key_sql(const Dialect& dialect, const ForeignKey& key);
std::string drop_key_sql(const Dialect& dialect, const ForeignKey& key);
/// Counts the rows that refer to nothing.
std::string count_orphans_sql(const Dialect& dialect, const ForeignKey& key);

}  // namespace ladle::db
