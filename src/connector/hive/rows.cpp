#include "connector/hive/rows.h"

#include <algorithm>

#include "connector/dataset.h"
#include "connector/file_columns.h"
#include "connector/formats.h"
#include "core/error.h"
#include "format/text/hive.h"

namespace ladle {
namespace {

std::optional<size_t> place_in(const Schema& file, const hive::Table& table, size_t field) {
  if (has_no_names(file) || table.parameters.flag("orc.force.positional.evolution") ||
      table.parameters.flag("parquet.column.index.access")) {
    return field < file.size() ? std::optional(field) : std::nullopt;
  }
  const auto found = std::ranges::find(file, table.columns[field].name, [](const Column& c) { return lower(c.name); });
  return found == file.end() ? std::nullopt : std::optional<size_t>(found - file.begin());
}

void read_typed(const Location& file, const hive::Table& table, const Schema& columns, std::span<const size_t> fields,
                const std::string& zone, LossLog& losses, const BatchHandler& handler) {
  DataFile data(file, {}, std::nullopt);
  if (data.format() != hive::format_of(table)) {
    fail(ErrorKind::kData, "'{}' is {}, but the Hive table {} is stored as {}.", file.shown(), name_of(data.format()),
         table.name.shown(), name_of(hive::format_of(table)));
  }
  FileReader& reader = data.reader();
  const std::string usual = table.habits.skips_parquet_conversion && reader.has_foreign_int96() ? "UTC" : zone;
  const Zone written(reader.zone().empty() ? usual : reader.zone());
  std::vector<std::optional<size_t>> places;
  std::vector<size_t> needed;
  std::vector<Converter> converters(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<size_t> place = places.emplace_back(place_in(reader.schema(), table, fields[i]));
    if (!place) continue;
    needed.push_back(*place);
    converters[i] = make_converter(reader.schema()[*place], columns[i], written, false);
  }
  if (needed.empty()) needed.push_back(0);
  reader.need_only(needed);

  LossLog found;
  reader.read(found, [&](const Batch& batch) {
    for (const LossLog::Refusal& refusal : found.take_refusals()) {
      const auto place = std::ranges::find(places, refusal.column);
      if (place != places.end()) losses.report(place - places.begin(), refusal.row, refusal.misfit, refusal.detail);
    }
    Batch result{.rows = batch.rows};
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<size_t> place = places[i];
      result.columns.push_back(place ? converters[i](batch.columns[*place], {.log = &losses, .column = i})
                                     : all_null(columns[i], batch.rows));
    }
    handler(std::move(result));
  });
}

}  // namespace

Schema hive_schema(const hive::Table& table, std::span<const size_t> fields) {
  Schema columns;
  for (const size_t field : fields) columns.push_back(hive_type_of(table, table.columns[field]).column);
  return columns;
}

void read_hive_file(const Location& file, const hive::Table& table, std::span<const size_t> fields,
                    const std::string& zone, LossLog& losses, const BatchHandler& handler) {
  const Schema columns = hive_schema(table, fields);
  const std::unique_ptr<InputFile> input = file.open();
  // Hive leaves empty files in a table of any format.
  if (input->size() == 0) return;
  if (table.storage.input_format == hive::kLzoInput && !file.path.ends_with(".lzo")) return;
  if (hive::format_of(table) == FileFormat::kText) {
    text::read_hive_text(*input, hive::text_options_of(table), columns, fields, losses, handler);
  } else {
    read_typed(file, table, columns, fields, zone, losses, handler);
  }
}

}  // namespace ladle
