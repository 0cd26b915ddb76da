#include "connector/table/stand_in.h"

#include "core/digest.h"
#include "core/log.h"
#include "core/random_name.h"

namespace ladle {

std::optional<StandIn> make_stand_in(db::Connection& connection, const db::TableName& table,
                                     const std::function<void(const std::string&)>& create) {
  const db::Dialect& dialect = connection.dialect();
  const auto in_sql = [&](const std::string& name) {
    return db::TableName{.schema = table.schema, .name = name}.sql(dialect);
  };
  const auto drop = [&](const std::string& name) { return "DROP TABLE IF EXISTS " + in_sql(name); };
  const auto rename = [&](const std::string& from, const std::string& to) {
    return fmt::format("ALTER TABLE {} RENAME TO {}", in_sql(from),
                       dialect.mysql_syntax ? in_sql(to) : dialect.quote(to));
  };
  const auto is_allowed = [](const auto& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
      log::debug(fmt::format("Loading on one connection: {}", error.what()));
      return false;
    }
  };

  // Each run has a name of its own, so one whose table is taken for a leftover fails, and never publishes another's.
  const std::string family = fmt::format("ladle_load_{:x}_", stable_digest(table.name));
  for (const std::string& other : connection.list_tables(table.schema, true)) {
    if (other.starts_with(family)) is_allowed([&] { connection.query(drop(other)); });
  }
  const std::string name = family + random_name();
  const std::string first_name = name + "_0";
  // Every grant is tried before a row is loaded.
  if (!is_allowed([&] { connection.query(drop(first_name)); })) return std::nullopt;
  if (!is_allowed([&] { create(first_name); }) || !is_allowed([&] { connection.query(rename(first_name, name)); })) {
    connection.query(drop(first_name));
    return std::nullopt;
  }
  return StandIn{.name = name, .rename = rename(name, table.name), .drop = drop(name)};
}

}  // namespace ladle
