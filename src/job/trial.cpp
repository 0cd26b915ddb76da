#include "job/trial.h"

#include "catalog/hive/link.h"
#include "connector/dataset.h"
#include "connector/drivers.h"
#include "connector/hive_source.h"
#include "connector/snapshot.h"
#include "job/import.h"

namespace ladle {
namespace {

std::string try_hive(const HiveSpec& spec, const std::stop_token& stop) {
  hive::Link link(spec.access, spec.hcatalog, stop);
  return fmt::format("{}, through {}. The table {} {}.", hive::title_of(link.habits().release), link.way(),
                     spec.name.shown(), link.describe(spec.name) ? "exists" : "does not exist yet");
}

std::string try_reading(const JobSpec& spec, const std::stop_token& stop) {
  const std::unique_ptr<db::Connection> first = connect_database(spec.database, stop);
  const Selection selection = select_rows(*first, spec.source, spec.mappers > 1);
  const std::string product = first->product();
  // Only running a statement shows the grants on its columns.
  if (!selection.query) first->query(selection.rows.where("1 = 0"));
  if (spec.mappers > 1 && !selection.obstacle.empty()) note_fewer_readers(1, selection.obstacle);
  const Snapshot snapshot(*first, selection.scope, selection.useful_readers(spec.mappers), spec.database, stop,
                          nullptr);
  return fmt::format("{}. {} columns can be read, on {} of {} connections.", product, selection.width,
                     snapshot.readers().size(), spec.mappers);
}

// A sink that is never committed leaves nothing. Other destinations may make a table or a topic sooner than that.
std::string try_sink(JobSpec spec, const std::stop_token& stop) {
  spec.transfer.survey = spec.destination != nullptr;
  const Selection selection = select_rows(*connect_database(spec.database, stop), spec.source, false);
  open_sink(spec, selection, stop)->prepare(imported_columns(spec, stop));
  return fmt::format("{} {}.", spec.shown_target(), spec.destination ? "takes these columns" : "can be written");
}

std::string try_loading(const LoadSpec& spec, const std::stop_token& stop) {
  db::ConnectOptions options = spec.database;
  options.purpose = db::Purpose::kLoad;
  const std::unique_ptr<db::Connection> connection = connect_database(options, stop);
  const std::string product = connection->product();
  const std::unique_ptr<db::Loading> loading = connection->loading();
  const std::optional<db::Target> target = find_target(*connection, *loading, spec.target);
  if (!target) return product + ". The table does not exist yet.";
  Schema columns;
  for (const db::TargetColumn& column : target->columns) columns.push_back(column.column);
  const db::Load load = plan_load(connection->dialect(), *target, spec.target, columns).load;
  if (load.action == db::Action::kCall) return product + ". The procedure exists.";

  const db::Dialect& dialect = connection->dialect();
  std::vector<std::string> names;
  std::vector<std::string> assignments;
  for (const db::TargetColumn& column : load.target.columns) names.push_back(dialect.quote(column.column.name));
  for (const size_t i : load.updated_columns()) assignments.push_back(fmt::format("{0} = {0}", names[i]));
  const std::vector<std::string> nulls(names.size(), "NULL");
  loading->begin();
  if (load.action != db::Action::kUpdate) {
    loading->change(fmt::format("INSERT INTO {} ({}) {} SELECT {} {}", target->sql_name, join(names, ", "),
                                dialect.overriding_identity, join(nulls, ", "),
                                db::fill(dialect.no_rows, target->sql_name)));
  }
  if (load.action != db::Action::kInsert)
    loading->change(fmt::format("UPDATE {} SET {} WHERE 1 = 0", target->sql_name, join(assignments, ", ")));
  connection->transact(db::Step::kRollBack);
  return fmt::format("{}. {} columns can be written.", product, names.size());
}

}  // namespace

std::vector<Trial> import_trials(const JobSpec& spec, const std::stop_token& stop) {
  std::vector<Trial> trials{{.subject = "Database", .run = [&spec, stop] { return try_reading(spec, stop); }}};
  if (spec.hive)
    trials.push_back({.subject = "Hive", .run = [&hive = *spec.hive, stop] { return try_hive(hive, stop); }});
  trials.push_back({.subject = "Target", .run = [&spec, stop] { return try_sink(spec, stop); }});
  return trials;
}

std::vector<Trial> export_trials(const FileSourceSpec& files, const std::optional<HiveSpec>& hive, const LoadSpec& spec,
                                 const std::stop_token& stop) {
  const auto try_input = [&files, &hive, &spec, stop] {
    if (hive) {
      make_hive_source(*hive, Schema(), 1, spec.transfer.zone, stop);
      return try_hive(*hive, stop);
    }
    const std::vector<Location> found = files.files();
    for (const Location& file : found) {
      // A pipe would lose what is read, and HDFS checks the rights only then.
      std::array<char, 1> first{};
      if (!file.version.empty()) file.open()->read_at(0, first);
    }
    return fmt::format("{} files can be read in {}.", found.size(), files.dataset.shown());
  };
  return {{.subject = "Database", .run = [&spec, stop] { return try_loading(spec, stop); }},
          {.subject = hive ? "Hive" : "Files", .run = try_input}};
}

}  // namespace ladle
