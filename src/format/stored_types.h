#pragma once

#include <string>
#include <vector>

#include "format/options.h"
#include "types/array.h"
#include "types/loss.h"

/// What the formats that declare their columns' types have in common.
namespace ladle {

/// The property of a Parquet or Avro file in which Hive names the zone that its timestamps are to be shown in.
inline constexpr const char* kWriterZoneKey = "writer.time.zone";
/// Our own files in Sqoop's types name the zone of their epoch milliseconds under this key, if `states_zone` is true.
inline constexpr const char* kMillisZoneKey = "ladle.time.zone";
bool states_zone(const Schema& stored, const FormatOptions& options);

/// The columns under `options.types`. Throws a usage Error if two would have the same name in the file.
Schema typed_schema(const Schema& schema, const FormatOptions& options);

/// The names that the columns of a `typed_schema` have in the file.
std::vector<std::string> stored_names(const Schema& stored, const FormatOptions& options);

/// In Avro and ORC, an unsigned BIGINT is a decimal of this many digits.
inline constexpr int kUnsignedDigits = 20;

/// The fewest bytes that hold every unscaled decimal of that many digits.
int decimal_bytes(int precision);

/// Reports, and replaces by NULL, the infinite dates and the times outside one day, which such formats cannot hold.
Array within_calendar(const Column& column, const Array& values, ColumnLosses losses);

}  // namespace ladle
