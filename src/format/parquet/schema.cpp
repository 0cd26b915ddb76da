#include "format/parquet/schema.h"

#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

using parquet::LogicalType;
using parquet::Type;

constexpr int kInt32Digits = 9;
constexpr int kWidestDecimal = 76;

struct ParquetType {
  Type::type physical;
  std::shared_ptr<const LogicalType> logical = LogicalType::None();
  int length = -1;
};

ParquetType type_of(const Column& column, TypeSystem types) {
  constexpr auto kMicros = LogicalType::TimeUnit::MICROS;
  switch (column.kind) {
    case Kind::kBoolean: return {.physical = Type::BOOLEAN};
    case Kind::kInt32: return {.physical = Type::INT32};
    case Kind::kInt64:
    case Kind::kEpochMillis: return {.physical = Type::INT64};
    case Kind::kUInt64: return {.physical = Type::INT64, .logical = LogicalType::Int(64, false)};
    case Kind::kFloat: return {.physical = Type::FLOAT};
    case Kind::kDouble: return {.physical = Type::DOUBLE};
    case Kind::kDate: return {.physical = Type::INT32, .logical = LogicalType::Date()};
    case Kind::kTime: return {.physical = Type::INT64, .logical = LogicalType::Time(false, kMicros)};
    case Kind::kTimestamp:
    case Kind::kInstant:
      // Hive before version 4 reads no other.
      if (types == TypeSystem::kHive) return {.physical = Type::INT96};
      // The older annotation goes in too, or readers from before 2019 would see plain numbers.
      return {.physical = Type::INT64,
              .logical = LogicalType::Timestamp(column.kind == Kind::kInstant, kMicros, false, true)};
    case Kind::kNumberText:
    case Kind::kString: return {.physical = Type::BYTE_ARRAY, .logical = LogicalType::String()};
    case Kind::kBinary: return {.physical = Type::BYTE_ARRAY};
    case Kind::kDecimal: break;
  }
  const DecimalLayout layout = decimal_layout(column, types);
  const auto decimal = LogicalType::Decimal(column.precision, column.scale);
  if (layout.fixed_bytes > 0)
    return {.physical = Type::FIXED_LEN_BYTE_ARRAY, .logical = decimal, .length = layout.fixed_bytes};
  return {.physical = layout.as_int32 ? Type::INT32 : Type::INT64, .logical = decimal};
}

Kind kind_of(const LogicalType& logical, Type::type physical) {
  if (logical.is_date()) return Kind::kDate;
  if (logical.is_time()) return Kind::kTime;
  if (logical.is_timestamp()) {
    return static_cast<const parquet::TimestampLogicalType&>(logical).is_adjusted_to_utc() ? Kind::kInstant
                                                                                           : Kind::kTimestamp;
  }
  if (logical.is_string() || logical.is_enum() || logical.is_JSON() || logical.is_UUID()) return Kind::kString;
  if (logical.is_float16()) return Kind::kFloat;
  switch (physical) {
    case Type::BOOLEAN: return Kind::kBoolean;
    case Type::INT32: return logical.Equals(*LogicalType::Int(32, false)) ? Kind::kInt64 : Kind::kInt32;
    case Type::INT64: return logical.Equals(*LogicalType::Int(64, false)) ? Kind::kUInt64 : Kind::kInt64;
    case Type::INT96: return Kind::kInstant;  // Hive and Spark store it in UTC.
    case Type::FLOAT: return Kind::kFloat;
    case Type::DOUBLE: return Kind::kDouble;
    default: return Kind::kBinary;
  }
}

}  // namespace

DecimalLayout decimal_layout(const Column& column, TypeSystem types) {
  if (column.kind != Kind::kDecimal) return {};
  // Hive before version 4, which Sqoop's users are likely to have, reads only decimals that are bytes.
  if (column.is_narrow_decimal() && types == TypeSystem::kLogical)
    return {.as_int32 = column.precision <= kInt32Digits};
  return {.fixed_bytes = decimal_bytes(column.precision)};
}

parquet::schema::NodePtr to_parquet(const Schema& stored, const FormatOptions& options,
                                    std::span<const Declaration> declarations) {
  const std::vector<std::string> names = stored_names(stored, options);
  parquet::schema::NodeVector fields;
  for (size_t i = 0; i < stored.size(); ++i) {
    const Declaration& declared = declarations[i];
    ParquetType type = type_of(stored[i], options.types);
    if (declared.length > 0) type = {.physical = Type::FIXED_LEN_BYTE_ARRAY, .length = declared.length};
    if (declared.is_uuid) type.logical = LogicalType::UUID();
    const auto repetition = declared.required ? parquet::Repetition::REQUIRED : parquet::Repetition::OPTIONAL;
    fields.push_back(parquet::schema::PrimitiveNode::Make(names[i], repetition, type.logical, type.physical,
                                                          type.length, declared.id));
  }
  return parquet::schema::GroupNode::Make(options.record.table.empty() ? "schema" : options.record.table,
                                          parquet::Repetition::REQUIRED, fields);
}

std::optional<Column> from_parquet(const parquet::ColumnDescriptor& column) {
  const LogicalType& logical = *column.logical_type();
  // One that is newer than the library is read as its physical type.
  if (logical.is_interval()) return std::nullopt;
  if (!logical.is_decimal()) return Column{.name = column.name(), .kind = kind_of(logical, column.physical_type())};
  if (column.type_precision() > kWidestDecimal) return std::nullopt;
  return decimal_column(column.name(), JdbcType::kDecimal, column.type_precision(), column.type_scale());
}

}  // namespace ladle::parquet_format
