#include "format/stored_types.h"

#include <algorithm>

#include "format/avro_schema.h"
#include "types/calendar.h"
#include "types/java.h"
#include "types/print.h"

namespace ladle {
namespace {

constexpr Misfit kInfinite{.loss = Loss::kRange, .problem = "is infinite, which this format's dates cannot be"};
constexpr Misfit kNotTimeOfDay{.loss = Loss::kRange,
                               .problem = "is not within one day, as this format's times must be"};

Column in_sqoop_types(const Column& column, const SqoopRecordOptions& record) {
  if (column.is_temporal()) return column.as(Kind::kEpochMillis);
  if (column.kind == Kind::kUInt64) return column.as(Kind::kInt64);
  if (java_type_of(column) == JavaType::kDouble) return column.as(Kind::kDouble);
  if (column.kind == Kind::kDecimal && !record.real_decimals) return column.as(Kind::kNumberText);
  if (column.kind == Kind::kNumberText && column.precision == 0 && record.real_decimals) {
    return decimal_column(column.name, column.jdbc, record.default_precision, record.default_scale);
  }
  return column;
}

template <class T, class Fits>
Array keep_if(const Column& column, const Array& values, ColumnLosses losses, const Misfit& misfit, Fits fits) {
  unsigned misfits = 0;
  for (int64_t row = 0; row < values.size(); ++row) misfits |= fits(values.get<T>(row)) ? 0 : 1;
  if (misfits == 0) return values;
  return map_values<T>(column, values, [&](int64_t row) -> std::optional<T> {
    if (!fits(values.get<T>(row))) return losses.drop(row, misfit);
    return values.get<T>(row);
  });
}

}  // namespace

Schema typed_schema(const Schema& schema, const FormatOptions& options) {
  Schema stored = schema;
  for (Column& column : stored) {
    if (options.types == TypeSystem::kSqoop) {
      column = in_sqoop_types(column, options.record);
    } else {
      column.is_lob = false;
    }
  }
  stored_names(stored, options);  // Throws if two are the same.
  return stored;
}

std::vector<std::string> stored_names(const Schema& stored, const FormatOptions& options) {
  if (options.format == FileFormat::kSequence) return names_of(stored);
  if (options.types == TypeSystem::kSqoop) return distinct_names(stored, sqoop_field_name);
  return options.format == FileFormat::kAvro ? distinct_names(stored, logical_field_name) : names_of(stored);
}

bool states_zone(const Schema& stored, const FormatOptions& options) {
  return options.states_zone && std::ranges::contains(stored, Kind::kEpochMillis, &Column::kind);
}

int decimal_bytes(int precision) {
  int bytes = 1;
  while (bytes < 16 && kPowersOfTen.at(precision) > Int128{1} << ((8 * bytes) - 1)) ++bytes;
  return bytes;
}

Array within_calendar(const Column& column, const Array& values, ColumnLosses losses) {
  const auto finite = [](auto value) { return !is_infinite(value); };
  switch (column.kind) {
    case Kind::kDate: return keep_if<int32_t>(column, values, losses, kInfinite, finite);
    case Kind::kTimestamp:
    case Kind::kInstant: return keep_if<int64_t>(column, values, losses, kInfinite, finite);
    case Kind::kTime:
      return keep_if<int64_t>(column, values, losses, kNotTimeOfDay,
                              [](int64_t t) { return t >= 0 && t < kMicrosPerDay; });
    default: return values;
  }
}

}  // namespace ladle
