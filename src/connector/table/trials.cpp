#include "connector/table/trials.h"

#include "connector/table/session.h"
#include "db/drivers/drivers.h"

namespace ladle {

std::string try_reading(const TableRead& read, int readers, const std::stop_token& stop) {
  const std::unique_ptr<db::Connection> first = db::connect_database(read.database, stop);
  const Selection selection = select_rows(*first, read.rows, readers > 1);
  const std::string product = first->product();
  // Only running a statement shows the grants on its columns.
  if (!selection.query) first->query(selection.rows.where("1 = 0"));
  if (readers > 1 && !selection.obstacle.empty()) note_fewer_readers(1, selection.obstacle);
  const Snapshot snapshot(*first, selection.scope, selection.useful_readers(readers), read.database, stop, false);
  return fmt::format("{}. {} columns can be read, on {} of {} connections.", product, selection.width,
                     snapshot.readers().size(), readers);
}

std::string try_loading(const TableLoad& table, const std::stop_token& stop) {
  const LoadSession session(table.database, table.target, stop);
  const std::string product = session.connection->product();
  if (!session.target) return product + ". The table does not exist yet.";
  const db::Dialect& dialect = session.connection->dialect();
  const std::string& target = session.target->sql_name;
  Schema columns;
  for (const db::TargetColumn& column : session.target->columns) columns.push_back(column.column);
  const db::Load load = plan_load(dialect, *session.target, table.target, columns).load;
  if (load.action == db::Action::kCall) return product + ". The procedure exists.";

  std::vector<std::string> names;
  std::vector<std::string> assignments;
  names.reserve(load.target.columns.size());
  for (const db::TargetColumn& column : load.target.columns) names.push_back(dialect.quote(column.column.name));
  for (const size_t i : load.updated_columns()) assignments.push_back(fmt::format("{0} = {0}", names[i]));
  const std::vector<std::string> nulls(names.size(), "NULL");
  session.loading->begin();
  if (load.action != db::Action::kUpdate) {
    session.loading->change(fmt::format("INSERT INTO {} ({}) {} SELECT {} {}", target, join(names, ", "),
                                        dialect.overriding_identity, join(nulls, ", "),
                                        db::fill(dialect.no_rows, target)));
  }
  if (load.action != db::Action::kInsert)
    session.loading->change(fmt::format("UPDATE {} SET {} WHERE 1 = 0", target, join(assignments, ", ")));
  session.connection->transact(db::Step::kRollBack);
  return fmt::format("{}. {} columns can be written.", product, names.size());
}

}  // namespace ladle
