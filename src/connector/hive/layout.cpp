#include "connector/hive/layout.h"

#include <algorithm>

#include "connector/file_columns.h"
#include "connector/formats.h"
#include "connector/hive/values.h"
#include "core/error.h"
#include "format/stored_types.h"
#include "format/text/framing.h"

namespace ladle {
namespace {

constexpr Misfit kOtherPartition{.loss = Loss::kRange,
                                 .problem = "is not that of the partition that the command names",
                                 .remedy = "--where, or no value for this partition key"};

Codec codec_for(const hive::Table& table, FileFormat format, const FormatOptions& asked) {
  const bool columnar = format == FileFormat::kParquet || format == FileFormat::kOrc;
  const bool asked_columnar = asked.format == FileFormat::kParquet || asked.format == FileFormat::kOrc;
  const bool is_default = asked.codec == (asked_columnar ? Codec::kSnappy : Codec::kNone);
  const hive::Release release = table.habits.release;
  if (table.storage.input_format == hive::kLzoInput) return Codec::kLzop;
  if (is_lzo(asked.codec) && format != FileFormat::kText) return Codec::kSnappy;
  // Hive knows Parquet's lz4 only in Hadoop's framing, and ORC's only since version 2.3.
  if (columnar && asked.codec == Codec::kLz4 && (format == FileFormat::kParquet || release < hive::Release::k2_3))
    return Codec::kSnappy;
  if (columnar && asked.codec == Codec::kZstd && release < hive::Release::k4) return Codec::kGzip;
  if (!is_default) return asked.codec;
  if (!columnar) return Codec::kNone;
  const std::string named =
      lower(table.setting(format == FileFormat::kOrc ? "orc.compress" : "parquet.compression").value_or(""));
  if (named == "none" || named == "uncompressed") return Codec::kNone;
  if (named == "zlib" || named == "gzip") return Codec::kGzip;
  return named == "zstd" ? Codec::kZstd : Codec::kSnappy;
}

// Runs `check` for its misfits alone.
Converter checking(Converter check) {
  return [check = std::move(check)](const Array& values, ColumnLosses losses) {
    check(values, losses);
    return values;
  };
}

}  // namespace

HiveLayout::HiveLayout(const Wanted& spec, hive::Table table, const Schema& offered, const FormatOptions& asked,
                       bool by_query)
    : table_(std::move(table)),
      by_query_(by_query),
      partition_(static_partition(spec.partition, table_)),
      places_(offered.size()) {
  files_ = {.name = table_.name,
            .columns = table_.columns,
            .storage = table_.storage,
            .parameters = table_.parameters,
            .habits = table_.habits};
  match_columns(spec, offered);
  choose_format(spec, asked);

  origins_.resize(files_.columns.size());
  for (size_t i = 0; i < places_.size(); ++i) {
    const Place& place = places_[i];
    if (place.field) origins_[*place.field] = i;
    stored_.push_back(place.field ? hive_file_column(place.type, format_.format) : offered[i].as(Kind::kString));
    // Such digits can be NaN, which a string or a double holds.
    const bool takes_digits = offered[i].kind == Kind::kDecimal && place.type.column.kind != Kind::kDecimal;
    if (takes_digits && stored_.back().kind == Kind::kString) stored_.back().kind = Kind::kNumberText;
  }
  for (const hive::Field& field : files_.columns) {
    // In text, a NULL is the same for every type.
    const bool is_plain = format_.format == FileFormat::kText && !by_query;
    written_.push_back(is_plain ? Column{.name = field.name}
                                : hive_file_column(hive_type_of(table_, field), format_.format));
  }
  // Hive finds an Avro file's fields by their names.
  if (stored_names(written_, format_) != hive::names_of(files_.columns))
    fail(ErrorKind::kUsage, "The columns of an Avro table can have only letters, digits and _ in their names.");
}

void HiveLayout::match_columns(const Wanted& spec, const Schema& offered) {
  const std::string table = table_.name.shown();
  std::vector<size_t> ordinary;
  std::vector<std::string> names;
  for (size_t i = 0; i < offered.size(); ++i) {
    const auto key = std::ranges::find(table_.partition_keys, lower(offered[i].name), &hive::Field::name);
    if (key == table_.partition_keys.end()) {
      ordinary.push_back(i);
      names.push_back(offered[i].name);
    } else if (spec.hcatalog) {
      places_[i] = {.type = hive_type_of(table_, *key), .key = key - table_.partition_keys.begin()};
    } else {
      fail(ErrorKind::kUsage,
           "Partition key {} cannot be a column to import. Leave it out with --columns, or use --hcatalog-table.",
           key->name);
    }
  }
  for (size_t key = 0; key < partition_.size(); ++key) {
    if (partition_[key]) continue;
    const auto place = std::ranges::find(places_, key, &Place::key);
    if (place == places_.end()) {
      fail(ErrorKind::kUsage, "The Hive table {} is partitioned by '{}', which is given no value. {}", table,
           table_.partition_keys[key].name,
           spec.hcatalog ? "Import a column of that name, or use --hcatalog-partition-keys and -values."
                         : "Use --hive-partition-key and -value or, for several keys, --hcatalog-table.");
    }
    if (!by_query_) continue;
    place->field = files_.columns.size();
    files_.columns.push_back(table_.partition_keys[key]);
  }

  const std::vector<std::string> there = hive::names_of(table_.columns);
  const auto mismatch = [&](std::string_view detail) {
    fail(ErrorKind::kUsage,
         "The Hive table {} does not match this import: {}. It has ({:.300}), and the import has ({:.300}).", table,
         detail, join(there, ", "), join(names, ", "));
  };
  if (!spec.hcatalog && there.size() < names.size())
    mismatch(fmt::format("it has {} columns, not {}", there.size(), names.size()));
  const std::vector<std::optional<size_t>> found = match_names(names, there);
  for (size_t i = 0; i < ordinary.size(); ++i) {
    const Column& column = offered[ordinary[i]];
    // Sqoop's --hive-import went by position, so a column may have another name, as long as no other has its place.
    const bool is_renamed = !found[i] && !spec.hcatalog && !std::ranges::contains(found, i);
    if (!found[i] && !is_renamed) mismatch(fmt::format("it has no column '{}'", column.name));
    const size_t field = found[i].value_or(i);
    Place& place = places_[ordinary[i]] = {.type = hive_type_of(table_, table_.columns[field]), .field = field};
    if (!suits_hive_type(column, place.type) ||
        (is_renamed && column.kind == Kind::kString && place.type.column.kind != Kind::kString)) {
      mismatch(fmt::format("its column '{}' is {}, and '{}' is {}", there[field], place.type.name, column.name,
                           type_name(column)));
    }
    if (is_renamed)
      warnings_.emplace_back(
          fmt::format("Column '{}' goes to '{}', which has its place in {}.", column.name, there[field], table));
  }
}

void HiveLayout::choose_format(const Wanted& spec, const FormatOptions& asked) {
  if (by_query_ && !hive::text_options_of(files_).escapes_line_breaks) {
    files_.parameters = {};
    files_.storage = hive::storage_of(FileFormat::kOrc);
  } else if (by_query_) {
    // Hive 4.0 can garble BINARY in escaped text, so the query decodes the Base64.
    for (hive::Field& field : files_.columns) {
      if (field.type == "binary") field.type = "string";
    }
    files_.parameters = {};
    files_.storage = hive::storage_of(FileFormat::kText);
    hive::declare_text({.field = "\1", .escape = "\\"}, files_.storage);
  }
  const FileFormat format = hive::format_of(files_);
  const hive::Release release = files_.habits.release;
  const bool is_old = release < hive::Release::k3;
  format_ = {.format = format,
             .codec = by_query_ ? Codec::kNone : codec_for(files_, format, asked),
             .deflate_level = asked.deflate_level,
             .types = TypeSystem::kHive,
             // Such a Hive cannot be asked for its zone. Sqoop's tasks took it to be their own, too.
             .zone = hive::shifts_timestamps(files_.habits, format) ? Zone::local_name() : "UTC",
             .for_old_hive = is_old,
             .has_statistics = release > hive::Release::k1_1,
             .text = hive::text_options_of(files_)};
  if (spec.hcatalog || asked.format == FileFormat::kText) replacement_ = asked.text.hive_replacement;
  if (spec.hcatalog || by_query_) return;

  const TextOptions& given = asked.text;
  const auto overruled = [&](std::string_view what) {
    warnings_.emplace_back(fmt::format("The Hive table {} has its own {}, which is used instead of the command's.",
                                       table_.name.shown(), what));
  };
  if (format != asked.format) overruled(fmt::format("format, {}", name_of(format)));
  if (format != FileFormat::kText) return;
  if (given.own_delimiters && given.field != format_.text.field) overruled("field delimiter");
  if (given.null_string && given.null_string != format_.text.null_string) overruled("text for NULL");
  if (!given.enclose.empty()) warnings_.emplace_back("Hive does not understand quotes, so no field is enclosed.");
}

bool HiveLayout::is_dynamic() const { return !by_query_ && std::ranges::contains(partition_, hive::kFromRows); }

// Hive loses a value as silently in files that it writes itself.
std::optional<FormatOptions> HiveLayout::final_format() const {
  const hive::Storage& storage = table_.storage;
  const hive::Storage text = hive::storage_of(FileFormat::kText);
  if (storage.serde == text.serde || storage.input_format == text.input_format)
    return FormatOptions{.text = hive::text_options_of(table_)};
  for (const FileFormat format : {FileFormat::kAvro, FileFormat::kOrc}) {
    if (storage.serde == hive::storage_of(format).serde) return FormatOptions{.format = format};
  }
  return std::nullopt;
}

Converter HiveLayout::partition_converter(const Place& place) const {
  Converter print = make_partition_printer(place.type);
  const std::optional<std::string>& given = partition_[place.key.value_or(0)];
  if (!given) return print;
  return then(print, [given = *given](const Array& values, ColumnLosses losses) {
    for (int64_t row = 0; row < values.size(); ++row) {
      if (values.bytes(row) != given) losses.report(row, kOtherPartition);
    }
    return values;
  });
}

Converter HiveLayout::fitter(size_t column, const Column& from, const Zone& zone) const {
  const Place& place = places_[column];
  Converter convert = make_hive_fitter(from, place.type, zone);
  if (replacement_ && from.kind == Kind::kString) {
    const auto clean = [from, with = *replacement_](const Array& values, ColumnLosses losses) {
      return text::replace_hive_delimiters(from, values, with, losses);
    };
    convert = then(clean, convert);
  }
  return convert;
}

Converter HiveLayout::encoder(size_t column) const {
  const Place& place = places_[column];
  if (!place.field) return partition_converter(place);
  Converter encode = make_hive_encoder(place.type, format_);
  if (place.key) return then(checking(partition_converter(place)), encode);
  const auto format = by_query_ ? final_format() : std::nullopt;
  return format ? then(checking(make_hive_encoder(place.type, *format)), encode) : encode;
}

Batch HiveLayout::arranged(const Batch& batch) const {
  Batch result{.rows = batch.rows};
  result.columns.reserve(written_.size());
  for (size_t i = 0; i < written_.size(); ++i) {
    const std::optional<size_t> origin = origins_[i];
    result.columns.push_back(origin ? batch.columns[*origin] : all_null(written_[i], batch.rows));
  }
  return result;
}

void HiveLayout::partition_of(const Batch& batch, int64_t row, std::vector<std::string>& values) const {
  values.resize(partition_.size());
  for (size_t i = 0; i < places_.size(); ++i) {
    if (const auto key = places_[i].key)
      values[*key] = batch.columns[i].is_null(row) ? kNullPartition : batch.columns[i].bytes(row);
  }
  for (size_t key = 0; key < partition_.size(); ++key) {
    if (const auto& given = partition_[key]) values[key] = *given;
  }
}

}  // namespace ladle
