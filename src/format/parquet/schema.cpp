#include "format/parquet/schema.h"

#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

using thrift::Value;

constexpr int kInt32Digits = 9;

enum class Logical : uint8_t {
  kString = 1,
  kDecimal = 5,
  kDate = 6,
  kTime = 7,
  kTimestamp = 8,
  kInteger = 10,
  kUuid = 14
};
enum class Converted : uint8_t { kUtf8 = 0, kDecimal = 5, kDate = 6, kTimestampMicros = 10, kUInt64 = 14 };

Value logical(Logical type, Value::Fields details = {}) {
  return Value::structure({{std::to_underlying(type), Value::structure(std::move(details))}});
}

Value in_micros(Logical type, bool is_instant) {
  return logical(type, {{1, Value::flag(is_instant)}, {2, Value::structure({{2, Value::structure({})}})}});
}

ParquetType decimal_type(const Column& column, TypeSystem types) {
  ParquetType type{.physical = column.precision <= kInt32Digits ? Physical::kInt32 : Physical::kInt64,
                   .logical = logical(Logical::kDecimal, {{1, i32(column.scale)}, {2, i32(column.precision)}}),
                   .converted = i32(Converted::kDecimal)};
  // Hive before version 4, which Sqoop's users are likely to have, reads only decimals that are bytes.
  if (!column.is_narrow_decimal() || types != TypeSystem::kLogical) {
    type.physical = Physical::kFixedBytes;
    type.length = decimal_bytes(column.precision);
  }
  return type;
}

}  // namespace

ParquetType parquet_type(const Column& column, TypeSystem types, const Declaration& declared) {
  if (declared.length > 0) {
    return {.physical = Physical::kFixedBytes,
            .length = declared.length,
            .logical = declared.is_uuid ? logical(Logical::kUuid) : Value(),
            .is_signed = false};
  }
  switch (column.kind) {
    case Kind::kBoolean: return {.physical = Physical::kBoolean};
    case Kind::kInt32: return {.physical = Physical::kInt32};
    case Kind::kInt64:
    case Kind::kEpochMillis: return {.physical = Physical::kInt64};
    case Kind::kUInt64:
      return {.physical = Physical::kInt64,
              .logical = logical(Logical::kInteger, {{1, Value::of(Value::Type::kByte, 64)}, {2, Value::flag(false)}}),
              .converted = i32(Converted::kUInt64),
              .is_signed = false};
    case Kind::kFloat: return {.physical = Physical::kFloat};
    case Kind::kDouble: return {.physical = Physical::kDouble};
    case Kind::kDate:
      return {.physical = Physical::kInt32, .logical = logical(Logical::kDate), .converted = i32(Converted::kDate)};
    case Kind::kTime: return {.physical = Physical::kInt64, .logical = in_micros(Logical::kTime, false)};
    case Kind::kTimestamp:
    case Kind::kInstant:
      // Hive before version 4 reads no other.
      if (types == TypeSystem::kHive) return {.physical = Physical::kInt96, .is_signed = false};
      return {.physical = Physical::kInt64,
              .logical = in_micros(Logical::kTimestamp, column.kind == Kind::kInstant),
              .converted = i32(Converted::kTimestampMicros)};
    case Kind::kNumberText:
    case Kind::kString:
      return {.physical = Physical::kBytes,
              .logical = logical(Logical::kString),
              .converted = i32(Converted::kUtf8),
              .is_signed = false};
    case Kind::kBinary: return {.physical = Physical::kBytes, .is_signed = false};
    case Kind::kDecimal: return decimal_type(column, types);
  }
  std::unreachable();
}

Value schema_element(const std::string& name, const ParquetType& type, const Declaration& declared) {
  const Value& decimal = type.logical[std::to_underlying(Logical::kDecimal)];
  return Value::structure({{1, i32(type.physical)},
                           {2, type.length > 0 ? i32(type.length) : Value()},
                           {3, i32(!declared.required)},
                           {4, Value::string(name)},
                           {6, type.converted},
                           {7, decimal[1]},
                           {8, decimal[2]},
                           {9, declared.id >= 0 ? i32(declared.id) : Value()},
                           {10, type.logical}});
}

}  // namespace ladle::parquet_format
