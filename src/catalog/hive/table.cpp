#include "catalog/hive/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/strings.h"

namespace ladle::hive {
namespace {

struct PlainType {
  std::string_view spelling;
  std::string_view name;
  Kind kind;
  int limit = 0;
};

constexpr auto kPlainTypes = std::to_array<PlainType>({
    {"boolean", "boolean", Kind::kBoolean},
    {"tinyint", "tinyint", Kind::kInt32, INT8_MAX},
    {"smallint", "smallint", Kind::kInt32, INT16_MAX},
    {"int", "int", Kind::kInt32},
    {"integer", "int", Kind::kInt32},
    {"bigint", "bigint", Kind::kInt64},
    {"float", "float", Kind::kFloat},
    {"double", "double", Kind::kDouble},
    {"doubleprecision", "double", Kind::kDouble},
    {"date", "date", Kind::kDate},
    {"timestamp", "timestamp", Kind::kTimestamp},
    {"string", "string", Kind::kString},
    {"binary", "binary", Kind::kBinary},
});

struct Classes {
  FileFormat format;
  std::string_view serde;
  std::string_view input;
  std::string_view output;
};

constexpr auto kClasses = std::to_array<Classes>({
    {FileFormat::kText, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
     "org.apache.hadoop.mapred.TextInputFormat", "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"},
    {FileFormat::kText, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", kLzoInput,
     "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"},
    {FileFormat::kParquet, "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {FileFormat::kOrc, "org.apache.hadoop.hive.ql.io.orc.OrcSerde", "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
    {FileFormat::kAvro, "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat"},
});

// Each gives a table's files a meaning that ours would not have.
constexpr std::array kOpaqueSettings = {"avro.schema.literal",
                                        "avro.schema.url",
                                        "storage_handler",
                                        "spark.sql.sources.provider",
                                        "timestamp.formats",
                                        "hive.serialization.decode.binary.as.base64",
                                        "textinputformat.record.delimiter"};

const Classes* classes_of(const Storage& storage) {
  const auto* found = std::ranges::find_if(kClasses, [&](const Classes& classes) {
    return classes.serde == storage.serde && classes.input == storage.input_format;
  });
  return found == kClasses.end() ? nullptr : found;
}

// Hive takes a number for the byte's code, and of anything else the low byte of the first character.
std::string delimiter_byte(const std::string& setting, char absent) {
  if (setting.empty()) return {absent};
  if (const auto code = parse_integer<int8_t>(setting)) return {static_cast<char>(*code)};
  const auto lead = static_cast<uint8_t>(setting.front());
  const size_t length = std::countl_one(lead);
  if (length < 2 || length > setting.size()) return {setting.front()};
  return {static_cast<char>((setting[length - 2] << 6) | (setting[length - 1] & 0x3F))};
}

}  // namespace

std::vector<std::string> names_of(std::span<const Field> fields) {
  return {std::from_range, fields | std::views::transform(&Field::name)};
}

std::optional<Type> parse_type(std::string_view text) {
  const std::string spelling = replace_all(lower(text), " ", "");
  for (const PlainType& type : kPlainTypes) {
    if (type.spelling == spelling)
      return Type{.name = std::string(type.name), .column = {.kind = type.kind}, .limit = type.limit};
  }
  const std::string base = spelling.substr(0, spelling.find('('));
  const std::vector<int> sizes = declared_sizes(spelling);
  std::vector<std::string> printed;
  printed.reserve(sizes.size());
  for (const int size : sizes) printed.push_back(std::to_string(size));
  if (spelling != (sizes.empty() ? base : fmt::format("{}({})", base, join(printed, ",")))) return std::nullopt;
  if ((base == "char" || base == "varchar") && sizes.size() == 1 && sizes[0] > 0)
    return Type{.name = spelling, .limit = sizes[0]};
  const int precision = sizes.empty() ? 10 : sizes[0];
  const int scale = sizes.size() < 2 ? 0 : sizes[1];
  if ((base != "decimal" && base != "numeric") || sizes.size() > 2 || precision < 1 || precision > kMaxPrecision ||
      scale < 0 || scale > precision) {
    return std::nullopt;
  }
  return Type{.name = fmt::format("decimal({},{})", precision, scale),
              .column = decimal_column("", JdbcType::kDecimal, precision, scale)};
}

Storage storage_of(FileFormat format) {
  const Classes& classes = *std::ranges::find(kClasses, format, &Classes::format);
  return {.serde = std::string(classes.serde),
          .input_format = std::string(classes.input),
          .output_format = std::string(classes.output)};
}

std::string why_opaque(const Table& table) {
  if (!table.stanza.empty()) return "has a storage stanza that only Hive understands";
  if (table.is_view) return "is a view";
  if (table.parameters.flag("transactional")) return "is transactional";
  if (table.storage.bucketed) return "has buckets";
  if (classes_of(table.storage) == nullptr) {
    const auto simple = [](const std::string& name) { return name.substr(name.rfind('.') + 1); };
    return fmt::format("is stored by {} and {}", simple(table.storage.serde), simple(table.storage.input_format));
  }
  for (const char* key : kOpaqueSettings) {
    if (table.setting(key)) return fmt::format("sets {}", key);
  }
  for (const char* key : {"skip.header.line.count", "skip.footer.line.count"}) {
    if (table.setting(key).value_or("0") != "0") return fmt::format("sets {}", key);
  }
  // With an escape, a line has no more fields than its table has columns.
  if (table.setting(kLastTakesRest) && !table.setting("escape.delim")) return fmt::format("sets {}", kLastTakesRest);
  const std::string encoding = table.setting("serialization.encoding").value_or("UTF-8");
  return replace_all(lower(encoding), "-", "") == "utf8" ? "" : "is encoded in " + encoding;
}

FileFormat format_of(const Table& table) { return classes_of(table.storage)->format; }

TextOptions text_options_of(const Table& table) {
  const auto field = table.setting("field.delim").or_else([&] { return table.setting("serialization.format"); });
  const auto escape = table.setting("escape.delim");
  return {.field = delimiter_byte(field.value_or(""), '\1'),
          .escape = escape ? delimiter_byte(*escape, '\\') : "",
          .own_delimiters = true,
          .escapes_line_breaks = table.habits.release >= Release::k2_1,
          .null_string = table.setting("serialization.null.format").value_or("\\N")};
}

// Later releases obey the zone that a file names.
bool shifts_timestamps(const Habits& habits, FileFormat format) {
  if (format == FileFormat::kOrc) return habits.release == Release::k1_1;
  if (habits.release >= Release::k3) return false;
  return format == FileFormat::kAvro || (format == FileFormat::kParquet && !habits.skips_parquet_conversion);
}

void declare_text(const TextOptions& text, Storage& storage) {
  const auto setting = [](const std::string& byte) {
    const bool as_itself = byte.front() > 0 && !is_digit(byte.front());
    return as_itself ? byte : std::to_string(static_cast<int8_t>(byte.front()));
  };
  storage.parameters.set("field.delim", setting(text.field));
  storage.parameters.set("serialization.format", setting(text.field));
  storage.parameters.set("serialization.null.format", text.null_string.value_or("\\N"));
  if (text.escape.empty()) return;
  storage.parameters.set("escape.delim", setting(text.escape));
  storage.parameters.set("serialization.escape.crlf", "true");
}

bool same_files(const Table& a, const Table& b) {
  if (!why_opaque(a).empty() || !why_opaque(b).empty() || classes_of(a.storage) != classes_of(b.storage)) return false;
  const auto syntax = [](const TextOptions& text) { return std::tuple(text.field, text.escape, text.null_string); };
  return format_of(a) != FileFormat::kText || syntax(text_options_of(a)) == syntax(text_options_of(b));
}

std::string partition_name(std::span<const Field> keys, std::span<const std::string> values) {
  std::vector<std::string> steps;
  steps.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) steps.push_back(partition_folder(keys[i].name, values[i]));
  return join(steps, "/");
}

std::vector<std::string> partition_values(std::string_view name) {
  std::vector<std::string> values = split(name, '/');
  for (std::string& value : values) value = percent_decode(value.substr(value.find('=') + 1));
  return values;
}

}  // namespace ladle::hive
