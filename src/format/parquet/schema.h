#pragma once

#include "format/options.h"
#include "format/parquet/writer.h"
#include "format/thrift_value.h"
#include "types/column.h"

/// Our columns as Parquet's. The numbers are those of parquet.thrift.
namespace ladle::parquet_format {

/// INT96 counts days from the start of the Julian period.
inline constexpr int64_t kJulianDayOf1970 = 2'440'588;

enum class Physical : uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kBytes, kFixedBytes };

struct ParquetType {
  Physical physical;
  /// Of kFixedBytes.
  int length = 0;
  /// The LogicalType, and the ConvertedType that readers from before 2019 go by. Either may be absent.
  thrift::Value logical;
  thrift::Value converted;
  /// Its values are ordered as signed ones, which is all that those readers know.
  bool is_signed = true;
};

ParquetType parquet_type(const Column& column, TypeSystem types, const Declaration& declared);

/// The column's SchemaElement.
thrift::Value schema_element(const std::string& name, const ParquetType& type, const Declaration& declared);

template <class Number>
thrift::Value i32(Number number) {
  return thrift::Value::of(thrift::Value::Type::kI32, static_cast<int64_t>(number));
}
inline thrift::Value i64(int64_t number) { return thrift::Value::of(thrift::Value::Type::kI64, number); }

}  // namespace ladle::parquet_format
