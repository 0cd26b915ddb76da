#include "connector/hive/spec.h"

#include <algorithm>

#include "connector/file_columns.h"
#include "connector/formats.h"
#include "connector/hive/values.h"
#include "core/error.h"

namespace ladle {
namespace {

std::string type_for(const Column& column, bool as_sqoop, bool as_text) {
  if (column.is_temporal() && as_sqoop) return "string";
  switch (column.kind) {
    case Kind::kBoolean: return "boolean";
    // Sqoop's TINYINT lost the upper half of an unsigned one.
    case Kind::kInt32: return as_sqoop && as_text && column.jdbc == JdbcType::kTinyInt ? "smallint" : "int";
    case Kind::kInt64:
    case Kind::kEpochMillis: return "bigint";
    case Kind::kUInt64: return "decimal(20,0)";
    case Kind::kFloat: return as_sqoop && as_text ? "double" : "float";
    case Kind::kDouble: return "double";
    case Kind::kDecimal: return type_name(column);
    case Kind::kDate: return "date";
    case Kind::kTimestamp:
    case Kind::kInstant: return "timestamp";
    case Kind::kBinary: return "binary";
    case Kind::kNumberText:
    case Kind::kTime:
    case Kind::kString: return "string";
  }
  std::unreachable();
}

std::vector<hive::Field> fields_for(const HiveSpec& spec, const Schema& offered, const FormatOptions& format) {
  const bool as_text = !spec.hcatalog && format.format == FileFormat::kText;
  // Sqoop's Parquet tables had the types of its files.
  const Schema stored = spec.hcatalog || as_text ? offered : make_format(format)->stored_as(offered);
  std::vector<hive::Field> fields;
  for (const Column& column : stored) {
    const std::string name = lower(column.name);
    if (std::ranges::contains(fields, name, &hive::Field::name))
      fail(ErrorKind::kUsage, "Two columns would be called '{}' in Hive, which ignores case. A --query can rename one.",
           name);
    hive::quote_name(name);
    fields.push_back({.name = name, .type = type_for(column, format.types == TypeSystem::kSqoop, as_text)});
  }
  for (const auto& [column, type] : spec.types) {
    const auto field = std::ranges::find(fields, lower(column), &hive::Field::name);
    const std::optional<hive::Type> known = hive::parse_type(type);
    if (!known) fail(ErrorKind::kUsage, "--map-column-hive takes Hive's primitive types, and '{}' is none.", type);
    if (field != fields.end()) field->type = known->name;
    if (field == fields.end() && !spec.types_may_miss) {
      fail(ErrorKind::kUsage, "No column by the name {} found while importing data.{}", column,
           did_you_mean(column, names_of(offered)));
    }
  }
  return fields;
}

hive::Table without_text_options(const HiveSpec& spec, const Schema& offered, const FormatOptions& format) {
  hive::Table table{.name = spec.name,
                    .columns = fields_for(spec, offered, format),
                    .storage = hive::storage_of(spec.hcatalog ? FileFormat::kOrc : format.format),
                    .external = spec.external};
  for (const auto& given : spec.partition)
    table.partition_keys.push_back({.name = lower(given.first), .type = "string"});
  if (!trim(spec.stanza).empty()) hive::apply_stanza(spec.stanza, table);
  if (!spec.location.empty()) table.storage.location = spec.location;
  std::erase_if(table.columns, [&](const hive::Field& column) {
    return std::ranges::contains(table.partition_keys, column.name, &hive::Field::name);
  });
  if (table.columns.empty()) fail(ErrorKind::kUsage, "A Hive table needs a column that is no partition key.");
  return table;
}

// Hive 1.1 has no dates in Parquet.
void suit_release(const hive::Table& table, std::vector<hive::Field>& columns) {
  if (table.habits.release > hive::Release::k1_1 || table.storage.serde != hive::storage_of(FileFormat::kParquet).serde)
    return;
  for (hive::Field& column : columns) {
    if (column.type == "date") column.type = "string";
  }
}

TextOptions delimiters_for(const TextOptions& given) {
  TextOptions text = given;
  if (!given.own_delimiters) text.field = "\1";
  if (text.record != "\n") fail(ErrorKind::kUsage, "Hive's lines can be terminated only by \\n.");
  if (text.field.size() != 1 || text.escape.size() > 1)
    fail(ErrorKind::kUsage, "Hive's delimiters must be ASCII characters.");
  if (text.field.find_first_of("\n\r\\") == 0)
    fail(ErrorKind::kUsage, "Hive's fields cannot be terminated by a line break or a backslash.");
  return text;
}

}  // namespace

hive::Table new_hive_table(const HiveSpec& spec, const Schema& offered, const FormatOptions& format,
                           const hive::Habits& habits) {
  hive::Table table = without_text_options(spec, offered, format);
  table.habits = habits;
  if (!hive::why_opaque(table).empty()) return table;
  suit_release(table, table.columns);
  if (hive::format_of(table) != FileFormat::kText) return table;
  TextOptions text = spec.hcatalog ? hive::text_options_of(table) : delimiters_for(format.text);
  if (text.escape.empty() || !spec.hcatalog) text.escape = "\\";
  // An empty text would make every empty string NULL, which no escape can prevent.
  if (!spec.hcatalog && text.null_string.value_or("").empty()) text.null_string.reset();
  hive::declare_text(text, table.storage);
  // Hive 4.0's vectorised reader garbles bytes that follow an escaped string, and is not used for such a table.
  if (std::ranges::contains(table.columns, "binary", &hive::Field::type))
    table.storage.parameters.set(hive::kLastTakesRest, "true");
  return table;
}

std::vector<hive::Field> gained_columns(const HiveSpec& spec, const hive::Table& existing, const Schema& offered,
                                        const FormatOptions& format) {
  const auto is_key = [&](const std::string& name) {
    return std::ranges::contains(existing.partition_keys, lower(name), &hive::Field::name);
  };
  const auto width = std::ssize(existing.columns);
  if (std::ranges::count_if(offered, std::not_fn(is_key), &Column::name) <= width) return {};
  // With a schema of its own, or another SerDe, a table's columns are not Hive's to change.
  if (!hive::why_opaque(existing).empty() && !existing.parameters.flag("transactional")) return {};
  std::vector<hive::Field> fields = fields_for(spec, offered, format);
  std::erase_if(fields, [&](const hive::Field& field) { return is_key(field.name); });
  if (!std::ranges::equal(std::span(fields).first(width), existing.columns, {}, &hive::Field::name, &hive::Field::name))
    return {};
  fields.erase(fields.begin(), fields.begin() + width);
  suit_release(existing, fields);
  return fields;
}

std::vector<hive::Field> widened_columns(const HiveSpec& spec, const hive::Table& existing, const Schema& offered,
                                         const FormatOptions& format, std::span<const std::string> names) {
  std::vector<hive::Field> fields = fields_for(spec, offered, format);
  std::erase_if(fields, [&](const hive::Field& field) {
    const auto old = std::ranges::find(existing.columns, field.name, &hive::Field::name);
    return old == existing.columns.end() || !std::ranges::contains(names, field.name, lower) ||
           !is_widening(hive_type_of(existing, *old).column, hive_type_of(existing, field).column);
  });
  return fields;
}

hive::Table hive_table_for_plain_text(const HiveSpec& spec, const Schema& offered, const FormatOptions& format) {
  Schema printed = offered;
  for (Column& column : printed) {
    if (column.kind == Kind::kBinary) column.kind = Kind::kString;
  }
  hive::Table table = without_text_options(spec, printed, format);
  TextOptions text = delimiters_for(format.text);
  text.null_string = text.null_string.value_or("null");
  hive::declare_text(text, table.storage);
  return table;
}

hive::PartitionSpec static_partition(const NamedValues& given, const hive::Table& table) {
  hive::PartitionSpec values(table.partition_keys.size());
  for (const auto& [name, value] : given) {
    const auto key = std::ranges::find(table.partition_keys, lower(name), &hive::Field::name);
    if (key == table.partition_keys.end())
      fail(ErrorKind::kUsage, "The Hive table {} has no partition key '{}'.", table.name.shown(), name);
    const hive::Type type = hive_type_of(table, *key);
    LossLog losses;
    const ColumnLosses of_key{.log = &losses, .column = 0};
    const Array fitted = make_hive_fitter({}, type, Zone())(repeated(value, 1), of_key);
    const Array text = make_partition_printer(type)(fitted, of_key);
    if (const auto refusal = losses.refused()) {
      fail(ErrorKind::kUsage, "The partition key '{}' is {}, and the value '{}' {}.", name, key->type, value,
           refusal->misfit.problem);
    }
    values[key - table.partition_keys.begin()] = text.bytes(0);
  }
  return values;
}

hive::Type hive_type_of(const hive::Table& table, const hive::Field& field) {
  std::optional<hive::Type> type = hive::parse_type(field.type);
  if (!type) {
    fail(ErrorKind::kUsage, "Column '{}' of the Hive table {} is {}, which Ladle can neither read nor write.",
         field.name, table.name.shown(), field.type);
  }
  type->column.name = field.name;
  return *std::move(type);
}

}  // namespace ladle
