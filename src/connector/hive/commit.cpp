#include "connector/hive/commit.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

#include "connector/dataset.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "storage/hadoop_config.h"
#include "storage/side_by_side.h"

namespace ladle {
namespace {

std::string merging_query(const HiveDelivery& delivery, const hive::Name& staging, const std::string& new_rows,
                          std::span<const std::string> key) {
  std::vector<std::string> columns;
  std::vector<std::string> joined;
  std::vector<std::string> filters{fmt::format("n.{} IS NULL", hive::quote_name(key.front()))};
  columns.reserve(delivery.table.columns.size());
  for (const hive::Field& column : delivery.table.columns) columns.push_back("o." + hive::quote_name(column.name));
  for (const std::string& column : key) joined.push_back(fmt::format("o.{0} = n.{0}", hive::quote_name(column)));
  for (size_t i = 0; i < delivery.layout.partition().size(); ++i) {
    filters.push_back(fmt::format("o.{} = {}", hive::quote_name(delivery.table.partition_keys[i].name),
                                  hive::quote_text(delivery.layout.partition()[i].value_or(""))));
  }
  return fmt::format("SELECT * FROM ({5} UNION ALL SELECT {1} FROM {2} o LEFT JOIN {0} n ON {3} WHERE {4}) merged",
                     hive::quote_name(staging), join(columns, ", "), hive::quote_name(delivery.table.name),
                     join(joined, " AND "), join(filters, " AND "), new_rows);
}

// Under Ranger and Sentry only some settings may be changed. The refusal comes before the last statement has begun.
void run_as_far_as_allowed(hive::Session& session, std::vector<std::string> statements) {
  while (true) {
    try {
      session.run(statements, {});
      return;
    } catch (const Error& error) {
      const auto is_refused = [reason = std::string_view(error.what())](const std::string& statement) {
        return statement.starts_with("SET ") &&
               reason.contains(fmt::format("Cannot modify {} ", statement.substr(4, statement.find('=') - 4)));
      };
      if (std::erase_if(statements, is_refused) == 0) throw;
    }
  }
}

// Rows that choose their partition go below the table's folder, in the table's format.
void check_usual(const hive::Table& table, const hive::Partition& partition) {
  const std::string name = hive::partition_name(table.partition_keys, partition.values);
  hive::Table own = table;
  own.storage = partition.storage;
  if (partition.storage.location != table.storage.location + "/" + name || !hive::same_files(table, own) ||
      partition.storage.width != table.columns.size()) {
    fail(ErrorKind::kUsage,
         "The partition {} of {} has a location, format or columns of its own. Import its rows apart, with "
         "--hcatalog-partition-keys and -values.",
         name, table.name.shown());
  }
}

// Their names, sorted.
std::vector<std::string> partitions_in(const HiveDelivery& delivery) {
  const HiveLayout& layout = delivery.layout;
  std::set<std::string> names;
  if (layout.is_dynamic()) {
    for (const HiveFile& file : delivery.files.finished()) names.insert(file.partition);
  } else if (!layout.partition().empty()) {
    names.insert(hive::partition_name(delivery.table.partition_keys, hive::values_of(layout.partition())));
  }
  return {names.begin(), names.end()};
}

void stage_in_partitions(const HiveDelivery& delivery, const Location& target, const std::string& basename,
                         StagedDirectory& staged) {
  std::map<std::string, std::vector<Location>> files;
  for (const HiveFile& file : delivery.files.finished()) files[file.partition].push_back(file.location);
  side_by_side(std::vector(std::from_range, std::views::keys(files)), [&](const std::string& partition) {
    const Location folder = partition.empty() ? target : target.child(partition);
    int64_t number = !delivery.overwrite && folder.files->stat(folder.path) ? next_part_number(folder, basename) : 0;
    for (const Location& file : files.at(partition)) {
      const std::string name = delivery.files.name_like(file, number++);
      staged.take(file, partition.empty() ? name : child_of(partition, name));
    }
  });
}

}  // namespace

bool can_load_into_hive(const HiveDelivery& delivery) {
  const hive::Table& table = delivery.table;
  // Hive 1 moves no file to what it takes for another file system.
  const bool is_apart = table.habits.release < hive::Release::k2_1 && table.storage.location.starts_with("viewfs:");
  return !is_apart && hive::can_load_from(delivery.folder.uri());
}

void load_into_hive(hive::SqlCatalog& catalog, const HiveDelivery& delivery) {
  catalog.session().run(
      {{hive::load_statement(delivery.table, delivery.layout.partition(), delivery.folder.uri(), delivery.overwrite)}},
      {});
}

void insert_into_hive(hive::SqlCatalog& catalog, const HiveDelivery& delivery, std::span<const std::string> key) {
  const hive::Table& table = delivery.table;
  const hive::PartitionSpec& partition = delivery.layout.partition();
  hive::Table staging = delivery.layout.files();
  staging.external = true;
  staging.parameters = {};
  staging.storage.location = delivery.folder.uri();
  // It has the name of any that a killed run of this job left.
  staging.name.table =
      fmt::format("ladle_staging_{:x}",
                  stable_digest(table.name.shown() + hive::partition_clause(table, partition) + hadoop_user()));
  const std::string name = hive::quote_name(staging.name);

  std::vector<std::string> statements{"DROP TABLE IF EXISTS " + name, hive::create_statement(staging)};
  // Hive wants the keys with a value before the others, so from the first without one on they are all selected.
  hive::PartitionSpec clause(partition.begin(), std::ranges::find(partition, hive::kFromRows));
  std::vector<std::string> selected;
  for (const auto& [column, staged] : std::views::zip(table.columns, staging.columns)) {
    const std::string quoted = hive::quote_name(column.name);
    selected.push_back(column.type == staged.type ? quoted : fmt::format("unbase64({0}) AS {0}", quoted));
  }
  for (size_t i = clause.size(); i < partition.size(); ++i) {
    const hive::Field& field = table.partition_keys[i];
    const auto cast = [&](const std::string& value) {
      return fmt::format("CAST({} AS {})", hive::quote_text(value), field.type);
    };
    selected.push_back(partition[i].transform(cast).value_or(hive::quote_name(field.name)));
  }
  if (clause.size() < partition.size()) {
    clause.resize(partition.size());
    for (const char* setting : {"dynamic.partition=true", "dynamic.partition.mode=nonstrict",
                                "max.dynamic.partitions=20000", "max.dynamic.partitions.pernode=20000"}) {
      statements.push_back(fmt::format("SET hive.exec.{}", setting));
    }
  }
  const std::string new_rows = fmt::format("SELECT {} FROM {}", join(selected, ", "), name);
  statements.push_back(fmt::format("INSERT {} TABLE {}{} {}", delivery.overwrite || !key.empty() ? "OVERWRITE" : "INTO",
                                   hive::quote_name(table.name), hive::partition_clause(table, clause),
                                   key.empty() ? new_rows : merging_query(delivery, staging.name, new_rows, key)));
  const ScopeExit clear_up([&] {
    log::or_warn(fmt::format("The staging table {} is left in Hive.", staging.name.shown()),
                 [&] { catalog.drop(staging.name, false); });
  });
  run_as_far_as_allowed(catalog.session(), std::move(statements));
  log::or_warn("The import is complete.", [&] { delivery.folder.files->remove_all(delivery.folder.path); });
}

std::vector<std::string> publish_to_hive(hive::Metastore& metastore, const HiveDelivery& delivery,
                                         const Location& target, StagedDirectory& staged, const std::string& basename,
                                         const IssueToken& issue) {
  const hive::Table& table = delivery.table;
  const std::vector<std::string> filled = partitions_in(delivery);
  std::vector<std::string> existing;
  for (const hive::Partition& partition : metastore.partitions(table.name, filled)) {
    if (delivery.layout.is_dynamic()) check_usual(table, partition);
    existing.push_back(hive::partition_name(table.partition_keys, partition.values));
  }
  std::ranges::sort(existing);
  std::vector<std::string> added;
  std::ranges::set_difference(filled, existing, std::back_inserter(added));

  // An empty partition, and a table without statistics, are right whether or not the files follow.
  try {
    if (!added.empty()) metastore.add_partitions(table.name, added);
    metastore.forget_statistics(table.name, filled);
    if (delivery.overwrite) staged.replace_target();
    if (!is_java_true(table.setting("auto.purge").value_or(""))) staged.use_trash();
    stage_in_partitions(delivery, target, basename, staged);
    staged.publish(issue);
    return staged.new_files();
  } catch (...) {
    // With a commit token the files may yet be published, by the next run.
    if (issue) throw;
    log::or_warn("Empty partitions are left in the table.", [&] {
      for (const std::string& name : added) metastore.drop_partition(table.name, name);
    });
    throw;
  }
}

}  // namespace ladle
