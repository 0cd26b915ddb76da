#include "connector/hive/validation.h"

#include "connector/hive/rows.h"
#include "core/error.h"
#include "engine/parallel.h"
#include "types/value_hash.h"

namespace ladle {
namespace {

constexpr size_t kMostFilesReadBack = 4;

uint64_t checksum_of(const Column& column, const Array& values) {
  std::vector<uint64_t> hashes(values.size());
  hash_values(column, values, hashes);
  uint64_t sum = 0;
  for (const uint64_t hash : hashes) sum += combine_hashes(1, hash);
  return sum;
}

}  // namespace

HiveValidation::HiveValidation(const HiveLayout& layout) : layout_(layout), expected_(layout.stored().size()) {}

Converter HiveValidation::encoder(size_t column) {
  const hive::Type& type = layout_.type_of(column);
  Expected& expected = expected_[column];
  // A CHAR may come back padded.
  if (type.name.starts_with("char") && layout_.format().format != FileFormat::kText) expected.changed = true;
  return [&type, &expected, encode = layout_.encoder(column)](const Array& values, ColumnLosses losses) {
    expected.checksum += checksum_of(type.column, values);
    const LossCounts before = losses.log->counts();
    Array encoded = encode(values, losses);
    if (losses.log->counts() != before) expected.changed = true;
    return encoded;
  };
}

void HiveValidation::check(std::span<const HiveFile> files, const std::stop_token& stop) const {
  hive::Table table = layout_.files();
  std::vector<size_t> columns;
  std::vector<size_t> fields;
  for (size_t column = 0; column < expected_.size(); ++column) {
    const std::optional<size_t> field = layout_.file_column_of(column);
    if (!field) continue;
    // A staging table declares bytes as text.
    table.columns[*field].type = layout_.type_of(column).name;
    columns.push_back(column);
    fields.push_back(*field);
  }
  if (fields.empty()) fields.push_back(0);

  std::vector<std::atomic<uint64_t>> found(columns.size());
  in_parallel(files.size(), kMostFilesReadBack, stop, [&](size_t index, const std::stop_token& ending) {
    int64_t rows = 0;
    LossLog ignored(AllowedLosses().set());
    read_hive_file(files[index].location, table, fields, "UTC", ignored, [&](const Batch& batch) {
      throw_if_stopped(ending);
      rows += batch.rows;
      for (size_t i = 0; i < columns.size(); ++i)
        found[i] += checksum_of(layout_.type_of(columns[i]).column, batch.columns[i]);
    });
    if (rows != files[index].rows) {
      fail(ErrorKind::kData, "Validation failed: Hive would find {} rows in a file that {} were written to.",
           with_commas(rows), with_commas(files[index].rows));
    }
  });
  // A value that keeps a bare delimiter shifts the fields after it.
  const bool is_text = layout_.format().format == FileFormat::kText;
  std::vector<std::string> differing;
  bool any_changed = false;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Expected& expected = expected_[columns[i]];
    any_changed = any_changed || expected.changed;
    if (!expected.changed && expected.checksum != found[i]) differing.push_back(table.columns[fields[i]].name);
  }
  if (!differing.empty() && (!is_text || !any_changed))
    fail(ErrorKind::kData, "Validation failed: Hive would find other values than were read for {}.",
         join(differing, ", "));
}

}  // namespace ladle
