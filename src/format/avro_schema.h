#pragma once

#include <string>
#include <string_view>

#include "format/options.h"
#include "types/column.h"

/// Sqoop's Avro schema, which its Parquet files carry too. Every name in it is one that Avro's Java library accepts.
namespace ladle {

/// Sqoop's name for a column's field.
std::string sqoop_field_name(std::string_view column);
/// The column's own name if that is legal, and otherwise Sqoop's.
std::string logical_field_name(std::string_view column);

/// Without its namespace.
std::string avro_record_name(const FormatOptions& options);

/// A plain long with such a sqlType is epoch milliseconds.
constexpr bool is_temporal(JdbcType type) { return type >= JdbcType::kDate && type <= JdbcType::kTimestamp; }

/// As JSON, for a `typed_schema`. In an Avro file, a kNumberText column that has a precision is a decimal.
std::string avro_schema(const Schema& stored, const FormatOptions& options, bool pretty = false);

}  // namespace ladle
