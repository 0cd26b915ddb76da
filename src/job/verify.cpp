#include "job/verify.h"

#include <algorithm>

#include "connector/dataset.h"
#include "connector/drivers.h"
#include "connector/file_columns.h"
#include "connector/hive_source.h"
#include "connector/snapshot.h"
#include "connector/table_source.h"
#include "core/error.h"

namespace ladle {
namespace {

ComparedSide side_of(const FileSourceSpec& files, const Schema& columns, const VerifySpec& spec) {
  return {.open = [&] { return make_file_source(files, columns, spec.mappers); },
          .options = {.zone = spec.transfer.zone},
          .is_stored = true};
}

std::vector<size_t> key_among(const Schema& columns, const std::vector<std::string>& names) {
  const std::vector<std::string> all = names_of(columns);
  std::vector<size_t> key;
  for (const auto place : match_names(names, all)) {
    const std::string& name = names[key.size()];
    if (!place) fail(ErrorKind::kUsage, "--key names '{}', which is no column.{}", name, did_you_mean(name, all));
    key.push_back(*place);
  }
  return key;
}

struct Declared {
  /// Empty if no file has any.
  Schema columns;
  /// How much the files say about their values.
  int64_t detail = 0;
};

Declared declared_by(const FileSourceSpec& files) {
  for (const Location& location : data_files(files.dataset)) {
    DataFile file(location, files.format, files.record_columns);
    Schema columns = file.reader().schema();
    if (columns.empty()) continue;
    if (file.format() == FileFormat::kText) return {.columns = columns, .detail = 1};
    // This adds the columns of key=value folders, and turns Sqoop's milliseconds into dates and times.
    const auto exact = std::ranges::count_if(columns, [](const Column& column) { return column.is_temporal(); });
    return {.columns = make_file_source(files, std::nullopt, 1)->schema(), .detail = 2 + exact};
  }
  return {};
}

Comparison compare_with_table(const db::ConnectOptions& database, const TableSpec& table,
                              const std::function<ComparedSide(const Schema&)>& other, const VerifySpec& spec,
                              const std::stop_token& stop, Progress* progress) {
  const std::unique_ptr<db::Connection> first = connect_database(database, stop);
  const Selection selection = select_rows(*first, table, spec.mappers > 1);
  const Snapshot snapshot(*first, selection.scope, selection.useful_readers(spec.mappers), database, stop);
  const ComparedSide rows{.open = [&] { return make_table_source(selection, snapshot.readers()); },
                          .options = spec.transfer,
                          .hive_replacement = spec.hive_replacement};
  const Schema columns = apply_mappings(rows.open()->schema(), spec.transfer.mappings);
  const bool has_whole_key = std::ranges::all_of(selection.key, [&](size_t part) { return part < selection.width; });
  const std::vector<size_t> key = spec.key.empty() && has_whole_key ? selection.key : key_among(columns, spec.key);
  return compare({rows, other(columns)}, columns, key, stop, progress);
}

// Comparing reads a dataset up to three times.
void require_files(const Location& dataset) {
  if (!can_be_read_again(data_files(dataset)))
    fail(ErrorKind::kUsage, "'{}' is a pipe, and verify needs files.", dataset.shown());
}

}  // namespace

Comparison verify_import(const db::ConnectOptions& database, const TableSpec& table, const FileSourceSpec& files,
                         const VerifySpec& spec, const std::stop_token& stop, Progress* progress) {
  require_files(files.dataset);  // A wrong path should not cost a reading of the table.
  const auto other = [&](const Schema& columns) { return side_of(files, columns, spec); };
  return with_retries(spec.transfer.retry, stop, progress,
                      [&](Attempt&) { return compare_with_table(database, table, other, spec, stop, progress); });
}

Comparison verify_hive(const db::ConnectOptions& database, const TableSpec& table, const HiveSpec& hive,
                       const VerifySpec& spec, const std::stop_token& stop, Progress* progress) {
  const auto other = [&](const Schema& columns) {
    return ComparedSide{.open = [&] { return make_hive_source(hive, columns, spec.mappers, spec.transfer.zone, stop); },
                        .options = {.zone = spec.transfer.zone},
                        .is_stored = true};
  };
  return with_retries(spec.transfer.retry, stop, progress,
                      [&](Attempt&) { return compare_with_table(database, table, other, spec, stop, progress); });
}

Comparison verify_files(const FileSourceSpec& left, const FileSourceSpec& right, const VerifySpec& spec,
                        const std::stop_token& stop, Progress* progress) {
  for (const FileSourceSpec* side : {&left, &right}) require_files(side->dataset);
  const std::array declared = {declared_by(left), declared_by(right)};
  const auto [poorer, richer] = std::ranges::minmax(declared[0], declared[1], {}, &Declared::detail);
  if (poorer.detail > 1 && poorer.columns.size() != richer.columns.size()) {
    fail(ErrorKind::kData, "'{}' has the columns ({}), and '{}' has ({}).", left.dataset.path,
         join(names_of(declared[0].columns), ", "), right.dataset.path, join(names_of(declared[1].columns), ", "));
  }
  const Schema& columns = richer.columns;
  if (columns.empty()) return {.equal = true};
  return compare({side_of(left, columns, spec), side_of(right, columns, spec)}, columns, key_among(columns, spec.key),
                 stop, progress);
}

}  // namespace ladle
