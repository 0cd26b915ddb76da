#include "db/mysql/hidden_keys.h"

#include <mysqld_error.h>

#include <ranges>

#include "db/foreign_keys.h"

namespace ladle::db::mysql {
namespace {

// Those that refer to `table`, as "schema/name". Nothing if the server will not tell: only MySQL 8 has this list, and
// its manual asks for the PROCESS privilege.
std::optional<std::vector<std::string>> hidden_children(Session& session, const TableName& table) {
  try {
    return first_column(session.query(fmt::format(
        "SELECT DISTINCT for_name FROM information_schema.innodb_foreign WHERE ref_name = {} AND for_name NOT IN"
        " (SELECT CONCAT(table_schema, '/', table_name) FROM information_schema.key_column_usage"
        " WHERE referenced_table_schema = {} AND referenced_table_name = {})",
        session.literal(table.schema + "/" + table.name), session.literal(table.schema), session.literal(table.name))));
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

// The server admits that a table is missing only to a login that could have read it.
bool may_read_whole_schema(Session& session, const Dialect& dialect, const std::string& schema) {
  return session.attempt(fmt::format("DO (SELECT 1 FROM {}.ladle_no_such_table)", dialect.quote(schema))) ==
         ER_NO_SUCH_TABLE;
}

// It spares the rows that the visible keys refer to, so that only a hidden key can object.
std::string trial_delete_sql(Connection& connection, const Target& target) {
  const Dialect& dialect = connection.dialect();
  std::vector<std::string> conditions{"TRUE"};
  for (const ForeignKey& key : list_foreign_keys(connection)) {
    if (!key.parent.is(target.sql_name, dialect)) continue;
    std::vector<std::string> matches;
    for (const auto& [column, parent] : std::views::zip(key.columns, key.parent_columns))
      matches.push_back(
          fmt::format("ladle_child.{} = {}.{}", dialect.quote(column), target.sql_name, dialect.quote(parent)));
    std::string child = key.table.sql(dialect);
    // A DELETE may read its own table only through a copy.
    if (child == key.parent.sql(dialect))
      child = fmt::format("(SELECT DISTINCT {} FROM {})", dialect.quoted_list(key.columns), child);
    conditions.push_back(
        fmt::format("NOT EXISTS (SELECT 1 FROM {} ladle_child WHERE {})", child, join(matches, " AND ")));
  }
  return fmt::format("DELETE FROM {} WHERE {}", target.sql_name, join(conditions, " AND "));
}

void try_deleting(Connection& connection, const Target& target) {
  const std::string sql = trial_delete_sql(connection, target);
  const bool was_checking = checks_references(connection);
  connection.query("SET foreign_key_checks = 1");
  connection.query("START TRANSACTION");
  try {
    connection.query(sql);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    fail(ErrorKind::kUsage,
         "{} So Ladle cannot check what replacing the rows of {} would do to other tables. Grant this login SELECT on "
         "the tables that refer to it, and if it is a view, name its table instead.",
         error.what(), target.sql_name);
  }
  connection.transact(Step::kRollBack);
  if (!was_checking) connection.query("SET foreign_key_checks = 0");
}

}  // namespace

bool check_hidden_keys(Connection& connection, Session& session, const Target& target) {
  // Nor can such a table have foreign keys.
  if (!target.can_roll_back) return false;
  const Row found = session
                        .query("SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE " +
                               target.in_catalog)
                        .at(0);
  const TableName table{.schema = text_at(found, 0), .name = text_at(found, 1)};
  // No key names a view.
  if (!text_at(found, 2).contains("VIEW")) {
    if (const auto children = hidden_children(session, table)) {
      if (children->empty()) return false;
      fail(ErrorKind::kUsage,
           "Ladle cannot check that the rows which refer to '{}' would keep their parents. To replace its rows, grant "
           "this login SELECT on {}.",
           table.name, replace_all(join(*children, ", "), "/", "."));
    }
    // The trial costs more than the deleting itself, and would find only the keys of other schemas.
    if (may_read_whole_schema(session, connection.dialect(), table.schema)) return false;
  }
  try_deleting(connection, target);
  return true;
}

}  // namespace ladle::db::mysql
