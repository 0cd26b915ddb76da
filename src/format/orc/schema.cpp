#include "format/orc/schema.h"

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "format/stored_types.h"

namespace ladle::orc_format {
namespace {

constexpr const char* kKindAttribute = "ladle.type";
constexpr const char* kJdbcAttribute = "ladle.sqlType";

struct Mapping {
  Kind kind;
  orc::TypeKind type;
  /// The value of kKindAttribute.
  std::string_view mark;
  bool is_lob = false;
};

// Writing takes the first row of a kind, and reading the first of a type and mark.
constexpr auto kMappings = std::to_array<Mapping>({
    {Kind::kBoolean, orc::BOOLEAN},
    {Kind::kInt32, orc::INT},
    {Kind::kInt32, orc::SHORT},
    {Kind::kInt32, orc::BYTE},
    {Kind::kInt64, orc::LONG},
    {Kind::kUInt64, orc::DECIMAL, "uint64"},
    {Kind::kFloat, orc::FLOAT},
    {Kind::kDouble, orc::DOUBLE},
    {Kind::kDecimal, orc::DECIMAL},
    {Kind::kNumberText, orc::STRING, "number"},
    {Kind::kDate, orc::DATE},
    {Kind::kTime, orc::STRING, "time"},
    {Kind::kTimestamp, orc::TIMESTAMP},
    {Kind::kInstant, orc::TIMESTAMP_INSTANT},
    {Kind::kEpochMillis, orc::LONG, "epoch-millis"},
    {Kind::kString, orc::STRING},
    {Kind::kString, orc::VARCHAR},
    {Kind::kString, orc::CHAR},
    {Kind::kBinary, orc::BINARY},
    {Kind::kBinary, orc::BINARY, "lob", true},
    {Kind::kBinary, orc::GEOMETRY},
    {Kind::kBinary, orc::GEOGRAPHY},
});

}  // namespace

FlatType to_orc(const Column& column) {
  const bool is_lob = column.is_lob && column.kind == Kind::kBinary;
  const Mapping& mapping = *std::ranges::find_if(
      kMappings, [&](const Mapping& row) { return row.kind == column.kind && row.is_lob == is_lob; });
  FlatType type{.kind = mapping.type};
  if (column.kind == Kind::kUInt64) type.precision = kUnsignedDigits;
  if (column.kind == Kind::kDecimal) std::tie(type.precision, type.scale) = std::pair(column.precision, column.scale);
  if (!mapping.mark.empty()) type.attributes[kKindAttribute] = mapping.mark;
  if (column.kind == Kind::kEpochMillis)
    type.attributes[kJdbcAttribute] = std::to_string(std::to_underlying(column.jdbc));
  return type;
}

std::optional<Column> from_orc(const std::string& name, FlatType type) {
  const auto find = [&](std::string_view mark) {
    return std::ranges::find_if(kMappings,
                                [&](const Mapping& row) { return row.type == type.kind && row.mark == mark; });
  };
  // Another program may have changed a column's type and kept its attributes.
  const Mapping* mapping = find(type.attributes[kKindAttribute]);
  if (mapping == kMappings.end()) mapping = find("");
  if (mapping == kMappings.end()) return std::nullopt;
  if (mapping->type == orc::DECIMAL) {
    // Hive 0.11 declared no precision, and liborc would round its values.
    if (type.precision == 0 || type.precision > kMaxPrecision || type.scale > type.precision) return std::nullopt;
    Column decimal =
        decimal_column(name, JdbcType::kDecimal, static_cast<int>(type.precision), static_cast<int>(type.scale));
    if (mapping->kind == Kind::kDecimal || decimal.precision != kUnsignedDigits || decimal.scale != 0) return decimal;
  }
  const auto jdbc = parse_integer<int16_t>(type.attributes[kJdbcAttribute]);
  return Column{.name = name,
                .kind = mapping->kind,
                .jdbc = jdbc ? static_cast<JdbcType>(*jdbc) : JdbcType::kOther,
                .is_lob = mapping->is_lob};
}

}  // namespace ladle::orc_format
