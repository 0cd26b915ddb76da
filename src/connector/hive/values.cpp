#include "connector/hive/values.h"

#include <algorithm>

#include "core/characters.h"
#include "format/text/hive.h"
#include "types/calendar.h"

namespace ladle {
namespace {

constexpr int64_t kFirstDay = days_from_civil({.year = 1, .month = 1, .day = 1});
constexpr int64_t kEndDay = days_from_civil({.year = 10'000, .month = 1, .day = 1});
// The metastore's column for it has this many characters.
constexpr size_t kLongestPartitionValue = 256;

constexpr std::string_view kAnotherType = "another type in Hive (in a new table, --map-column-hive {}=STRING)";
constexpr Misfit kTooLarge{.loss = Loss::kRange, .problem = "does not fit the column's type", .remedy = kAnotherType};
constexpr Misfit kTooLong{.loss = Loss::kRange, .problem = "is longer than the column's type", .remedy = kAnotherType};
constexpr Misfit kNoHiveDay{
    .loss = Loss::kRange, .problem = "is not within Hive's years, 1 to 9999", .remedy = kAnotherType};
constexpr Misfit kBelowMillis{.loss = Loss::kPrecision,
                              .problem = "has microseconds, and Hive's Avro tables keep only milliseconds",
                              .remedy = kAnotherType};
constexpr Misfit kLastSecondOf1969{
    .loss = Loss::kPrecision,
    .problem = "has a fraction in the last second before 1970, which ORC's readers would take for a second later",
    .remedy = kAnotherType};
constexpr Misfit kSkippedByOldHive{
    .loss = Loss::kRange,
    .problem = "is a time that this Hive cannot show in this format, because of its zone or its calendar",
    .remedy = kAnotherType};
constexpr Misfit kNamesNoPartition{.loss = Loss::kNullText,
                                   .problem = "is empty or Hive's name for NULL, and so cannot name a partition",
                                   .remedy = "a --query that gives it another"};
constexpr Misfit kLongPartition{
    .loss = Loss::kRange, .problem = "is too long to name a partition", .remedy = "a --query that gives it another"};

Array unchanged(const Array& values, ColumnLosses /*losses*/) { return values; }

// Values that are not `wrong` stay, and the others become `instead(value)`, which may be nothing.
template <class T>
Converter replacing(const Column& column, const Misfit& misfit, auto wrong, auto instead) {
  return [=](const Array& values, ColumnLosses losses) {
    bool any = false;
    for (int64_t row = 0; row < values.size(); ++row) any = any || wrong(values.get<T>(row));
    if (!any) return values;
    return map_values<T>(column, values, [&](int64_t row) -> std::optional<T> {
      if (!wrong(values.get<T>(row))) return values.get<T>(row);
      losses.report(row, misfit);
      return instead(values.get<T>(row));
    });
  };
}

template <class T>
Converter within(const Column& column, const Misfit& misfit, int64_t least, int64_t end) {
  return replacing<T>(
      column, misfit, [=](T value) { return value < least || value >= end; }, [](T) { return std::nullopt; });
}

Converter shortener(const hive::Type& type) {
  return [type](const Array& values, ColumnLosses losses) {
    const auto longest = [&](int64_t row) { return values.bytes(row).size(); };
    return map_bytes(type.column, values, values.all_bytes().size(), longest, [&](int64_t row, char* to) {
      const std::string_view kept = first_characters(values.bytes(row), type.limit);
      // A CHAR has no use for spaces at its end.
      const std::string_view cut = values.bytes(row).substr(kept.size());
      if (type.name.starts_with("char") ? cut.find_first_not_of(' ') != std::string_view::npos : !cut.empty())
        losses.report(row, kTooLong);
      return put_padded(to, kept);
    });
  };
}

Converter bounder(const hive::Type& type) {
  const Column& column = type.column;
  if (column.kind == Kind::kDate) return within<int32_t>(column, kNoHiveDay, kFirstDay, kEndDay);
  if (column.kind == Kind::kTimestamp)
    return within<int64_t>(column, kNoHiveDay, kFirstDay * kMicrosPerDay, kEndDay * kMicrosPerDay);
  if (type.limit == 0) return unchanged;
  return column.kind == Kind::kString ? shortener(type)
                                      : within<int32_t>(column, kTooLarge, -type.limit - 1, type.limit + 1);
}

// Hive before version 3 turns the stored numbers into calendar fields with Java's old classes.
Converter as_old_java_counts(const Column& column, const std::string& zone_name) {
  if (column.kind == Kind::kDate) {
    return [column, zone = Zone()](const Array& values, ColumnLosses losses) mutable {
      return map_values<int32_t>(column, values, [&](int64_t row) {
        const Zone::Resolved millis = date_to_java_millis(values.get<int32_t>(row), zone);
        if (!millis.exists) losses.report(row, kSkippedByOldHive);
        return static_cast<int32_t>(floor_div(millis.instant, kMicrosPerDay / 1000));
      });
    };
  }
  if (column.kind != Kind::kTimestamp) return unchanged;
  return [column, zone = Zone(zone_name)](const Array& values, ColumnLosses losses) mutable {
    return map_values<int64_t>(column, values, [&](int64_t row) {
      const auto local = values.get<int64_t>(row);
      const Zone::Resolved millis =
          to_java_millis(floor_div(local, kMicrosPerDay), floor_mod(local, kMicrosPerDay), zone);
      // Those classes know no local mean time, and later readers do.
      if (!millis.exists || (local < kStartOf1900 && !zone.fixed_offset())) losses.report(row, kSkippedByOldHive);
      return (millis.instant * 1000) + floor_mod(local, 1000);
    });
  };
}

Converter timestamp_encoder(const hive::Type& type, FileFormat format) {
  if (type.column.kind != Kind::kTimestamp || format == FileFormat::kParquet) return unchanged;
  if (format == FileFormat::kOrc) {
    return replacing<int64_t>(
        type.column, kLastSecondOf1969, [](int64_t micros) { return micros < 0 && micros >= 1000 - kMicrosPerSecond; },
        [](int64_t) { return -kMicrosPerSecond; });
  }
  return [millis = type.column.as(Kind::kEpochMillis)](const Array& values, ColumnLosses losses) {
    return map_values<int64_t>(millis, values, [&](int64_t row) {
      if (values.get<int64_t>(row) % 1000 != 0) losses.report(row, kBelowMillis);
      return floor_div(values.get<int64_t>(row), 1000);
    });
  };
}

}  // namespace

bool suits_hive_type(const Column& from, const hive::Type& type) {
  const Column& to = type.column;
  if (from.kind == Kind::kString || to.kind == Kind::kString) return true;
  if (from.kind == Kind::kBinary || to.kind == Kind::kBinary) return from.kind == to.kind;
  if (!from.is_temporal()) return !to.is_temporal();
  return to.kind == Kind::kInt64 || (to.is_temporal() && from.kind != Kind::kTime);
}

Converter make_hive_fitter(const Column& from, const hive::Type& type, const Zone& zone) {
  const Column& to = type.column;
  if (to.kind == Kind::kString) return then(make_printer(from, zone), bounder(type));
  const bool same_numbers = from.kind == Kind::kInstant && to.kind == Kind::kTimestamp && zone.fixed_offset() == 0;
  if (same_numbers || (from.holds_bytes() && to.kind == Kind::kBinary)) return bounder(type);
  const bool as_millis = from.is_temporal() && to.kind == Kind::kInt64;
  return then(with_remedy(make_converter(from, as_millis ? to.as(Kind::kEpochMillis) : to, zone, false), kAnotherType),
              bounder(type));
}

Converter make_partition_printer(const hive::Type& type) {
  return then(make_printer(type.column, Zone()), [type](const Array& values, ColumnLosses losses) {
    const auto longest = [&](int64_t row) { return values.bytes(row).size(); };
    const Column text = type.column.as(Kind::kString);
    return map_bytes(text, values, values.all_bytes().size(), longest, [&](int64_t row, char* to) -> char* {
      std::string_view value = values.bytes(row);
      if (type.column.kind == Kind::kTimestamp && value.ends_with(".0")) value.remove_suffix(2);
      const bool is_null = value.empty() || value == kNullPartition;
      if (!is_null && first_characters(value, kLongestPartitionValue) == value) return put_padded(to, value);
      losses.report(row, is_null ? kNamesNoPartition : kLongPartition);
      return nullptr;
    });
  });
}

Column hive_file_column(const hive::Type& type, FileFormat format) {
  if (format == FileFormat::kText) return type.column.as(Kind::kString);
  if (type.column.kind == Kind::kString && type.limit > 0) {
    return {.name = type.column.name,
            .jdbc = type.name.starts_with("char") ? JdbcType::kChar : JdbcType::kVarChar,
            .precision = type.limit};
  }
  return format == FileFormat::kAvro && type.column.kind == Kind::kTimestamp ? type.column.as(Kind::kEpochMillis)
                                                                             : type.column;
}

Converter make_hive_encoder(const hive::Type& type, const FormatOptions& format) {
  if (format.format == FileFormat::kText) return text::make_hive_printer(type.column, format.text);
  return then(format.for_old_hive ? as_old_java_counts(type.column, format.zone) : unchanged,
              timestamp_encoder(type, format.format));
}

}  // namespace ladle
