#include "connector/table/grants.h"

#include "db/drivers/drivers.h"
#include "db/foreign_keys.h"

namespace ladle {
namespace {

bool is_denied(db::Connection& connection, const std::string& statement) {
  try {
    connection.query(statement);
    return false;
  } catch (const Error& error) {
    if (!db::is_refusal(error)) throw;
    return std::string_view(error.what()).contains(" denied");
  }
}

// The transaction ends with the connection. MySQL has none for this, but checks a statement as it prepares it.
bool may_create(db::Connection& connection, const std::string& table) {
  const std::string create = fmt::format("CREATE TABLE {} (id INTEGER)", table);
  return !is_denied(connection, connection.dialect().has_transactional_ddl
                                    ? "BEGIN; " + create
                                    : "PREPARE ladle FROM " + connection.literal(create, {}));
}

std::vector<std::string> denied_on_rows(db::Connection& connection, const db::Table& table, const TargetSpec& spec) {
  const std::string column = connection.dialect().quote(table.columns.empty() ? "" : table.columns.back());
  std::vector<std::string> denied;
  const auto ask = [&](const char* privilege, const std::string& statement) {
    if (table.columns.empty() || is_denied(connection, "EXPLAIN " + statement)) denied.emplace_back(privilege);
  };
  if (!spec.replaces) ask("SELECT", "SELECT * FROM " + table.sql_name);
  ask("INSERT", fmt::format("INSERT INTO {} ({}) VALUES (DEFAULT)", table.sql_name, column));
  if (spec.upsert) ask("UPDATE", fmt::format("UPDATE {} SET {} = DEFAULT", table.sql_name, column));
  if (spec.replaces) ask("DELETE", "DELETE FROM " + table.sql_name);
  return denied;
}

}  // namespace

std::string missing_grant(const TableLoad& load, const std::stop_token& stop) {
  if (db::file_of(load.database.url)) return "";
  db::ConnectOptions options = load.database;
  options.purpose = db::Purpose::kLoad;
  const std::unique_ptr<db::Connection> connection = db::connect_database(options, stop);
  const db::Dialect& dialect = connection->dialect();
  if (dialect.own_login.empty()) return "";
  const db::Row own = connection->query(fmt::format("{}, {}", dialect.own_login, dialect.own_schema)).at(0);
  const std::string login = db::text_at(own, 0);
  const TargetSpec& spec = load.target;
  if (const auto table = connection->find_table(spec.schema, spec.table)) {
    const std::vector<std::string> denied = denied_on_rows(*connection, *table, spec);
    return denied.empty() ? "" : fmt::format("GRANT {} ON {} TO {};", join(denied, ", "), table->sql_name, login);
  }
  const db::TableName name{.schema = spec.schema.empty() ? db::text_at(own, 1) : spec.schema, .name = spec.table};
  if (may_create(*connection, name.sql(dialect))) return "";
  return fmt::format("{} TO {};", db::fill(dialect.grant_creating, dialect.quote(name.schema)), login);
}

}  // namespace ladle
