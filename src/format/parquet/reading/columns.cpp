#include "format/parquet/reading/columns.h"

#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

using parquet::LogicalType;
using parquet::Type;

constexpr int kWidestDecimal = 76;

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

std::optional<Column> from_parquet(const parquet::ColumnDescriptor& column) {
  const LogicalType& logical = *column.logical_type();
  // One that is newer than the library is read as its physical type.
  if (logical.is_interval()) return std::nullopt;
  if (!logical.is_decimal()) return Column{.name = column.name(), .kind = kind_of(logical, column.physical_type())};
  if (column.type_precision() > kWidestDecimal) return std::nullopt;
  return decimal_column(column.name(), JdbcType::kDecimal, column.type_precision(), column.type_scale());
}

}  // namespace ladle::parquet_format
