#include "format/lob/reference.h"
#include "format/sequence/record.h"
#include "format/sequence/writable.h"
#include "format/stored_types.h"
#include "types/convert.h"
#include "types/java.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::sequence {
namespace {

constexpr Misfit kNotFinite{.loss = Loss::kRange, .problem = "is not a finite number, as Java's BigDecimal must be"};
constexpr Misfit kSkippedTime{.loss = Loss::kRange,
                              .problem = "is a day or hour that Java's calendar skips in this time zone",
                              .as_in_sqoop = true};
constexpr Misfit kTooEarly{.loss = Loss::kRange, .problem = "has no place among epoch milliseconds"};
constexpr Misfit kBelowMillis{.loss = Loss::kPrecision,
                              .problem = "has microseconds, and a SequenceFile's times keep only milliseconds",
                              .as_in_sqoop = true};

/// Long before any database's dates, and far enough from the end of microseconds.
constexpr int64_t kEarliestDay = -100'000'000;

// `put_value(to, value, report)` writes all of a value.
template <class T, class Put>
ColumnEncoder short_encoder(const Column& column, Put put_value) {
  return [column, put_value](const Array& offered, Head* heads, ColumnLosses losses) mutable {
    const Array values = within_calendar(column, offered, losses);
    fill_heads<kNull, kPresent>(values, heads, [&](int64_t row, char* to) -> char* {
      return put_value(to, values.get<T>(row), [&](const Misfit& misfit) {
        losses.report(row, misfit);
        return nullptr;
      });
    });
    return std::nullopt;
  };
}

template <class Bits>
ColumnEncoder number_encoder(const Column& column) {
  return short_encoder<Bits>(column, [](char* to, Bits value, auto) { return store_big(to, value); });
}

ColumnEncoder date_encoder(const Column& column, Zone zone) {
  return short_encoder<int32_t>(column, [zone = std::move(zone)](char* to, int32_t days, auto report) mutable -> char* {
    if (days < kEarliestDay) return report(kTooEarly);
    const auto millis = date_to_java_millis(days, zone);
    if (!millis.exists) report(kSkippedTime);
    return store_big(to, millis.instant);
  });
}

ColumnEncoder time_encoder(const Column& column, Zone zone) {
  return short_encoder<int64_t>(column, [zone = std::move(zone)](char* to, int64_t micros, auto report) mutable {
    if (micros % 1000 != 0) report(kBelowMillis);
    const auto millis = to_java_millis(0, micros, zone);
    if (!millis.exists) report(kSkippedTime);
    return store_big(to, millis.instant);
  });
}

char* put_timestamp(char* to, int64_t millis, int64_t micros) {
  return store_big(store_big(to, millis), static_cast<int32_t>(floor_mod(micros, kMicrosPerSecond) * 1000));
}

ColumnEncoder timestamp_encoder(const Column& column, Zone zone) {
  if (column.kind == Kind::kInstant) {
    return short_encoder<int64_t>(
        column, [](char* to, int64_t micros, auto) { return put_timestamp(to, floor_div(micros, 1000), micros); });
  }
  return short_encoder<int64_t>(column,
                                [zone = std::move(zone)](char* to, int64_t micros, auto report) mutable -> char* {
                                  const int64_t days = floor_div(micros, kMicrosPerDay);
                                  if (days < kEarliestDay) return report(kTooEarly);
                                  const auto millis = to_java_millis(days, floor_mod(micros, kMicrosPerDay), zone);
                                  if (!millis.exists) report(kSkippedTime);
                                  return put_timestamp(to, millis.instant, micros);
                                });
}

char* put_small_decimal(char* to, int64_t unscaled, int32_t scale) {
  return store_big(store_little(store_big(to, scale), true), unscaled);
}

char* put_decimal(char* to, Int128 unscaled, int32_t scale) {
  if (unscaled > INT64_MIN && unscaled < INT64_MAX) return put_small_decimal(to, static_cast<int64_t>(unscaled), scale);
  char* length = store_little(store_big(to, scale), false);
  char* end = print_decimal(length + 1, unscaled, 0);
  put_vint(length, end - length - 1);
  return end;
}

char* put_numeral(char* to, Numeral number) {
  const auto scale = static_cast<int32_t>(number.fraction.size());
  if (const auto unscaled = to_unscaled(number, kMaxPrecision, scale, Rounding::kTowardZero))
    return put_decimal(to, unscaled->value, scale);
  number.exponent = scale;
  return put_text(store_little(store_big(to, scale), false), to_plain_text(number));
}

// For values that are all body. The arguments are those of map_bytes, after the values.
template <class Longest, class Write>
ColumnEncoder long_encoder(const Column& column, Longest longest, Write write) {
  return [binary = column.as(Kind::kBinary), longest, write](const Array& values, Head* heads, ColumnLosses losses) {
    Array bodies = map_bytes(
        binary, values, sizeof(Head) * values.size(), [&](int64_t row) { return longest(values, row); },
        [&](int64_t row, char* to) { return write(to, values, row, losses); });
    fill_heads<kNull, kPresent>(bodies, heads, [](int64_t, char* to) { return to; });
    return bodies;
  };
}

size_t with_lengths(const Array& values, int64_t row) { return values.bytes(row).size() + kLongestPrinted; }

ColumnEncoder decimal_encoder(const Column& column) {
  const int32_t scale = column.scale;
  if (column.is_narrow_decimal()) {
    return short_encoder<int64_t>(
        column, [scale](char* to, int64_t unscaled, auto) { return put_small_decimal(to, unscaled, scale); });
  }
  if (column.kind == Kind::kDecimal) {
    return long_encoder(
        column, [](const Array&, int64_t) { return kLongestPrinted; },
        [scale](char* to, const Array& values, int64_t row, ColumnLosses) {
          return put_decimal(to, values.get<Int128>(row), scale);
        });
  }
  return long_encoder(column, with_lengths, [](char* to, const Array& values, int64_t row, ColumnLosses losses) {
    const auto number = parse_numeral(values.bytes(row));
    if (!number) losses.report(row, kNotFinite);
    return number ? put_numeral(to, *number) : nullptr;
  });
}

template <class PutSize>
ColumnEncoder bytes_encoder(PutSize put_size) {
  return [put_size](const Array& values, Head* heads, ColumnLosses) {
    fill_heads<kNull, kPresent>(values, heads, [&](int64_t row, char* to) {
      return put_size(to, static_cast<int32_t>(values.bytes(row).size()));
    });
    return values;
  };
}

char* put_inline_size(char* to, int32_t size) { return store_big(store_little(to, false), size); }

char* put_blob(char* to, const Array& values, int64_t row, ColumnLosses /*losses*/) {
  const std::string_view value = values.bytes(row);
  const auto reference = lob::Reference::parse(value);
  if (!reference) return put(put_inline_size(to, static_cast<int32_t>(value.size())), value);
  to = put_text(put_text(store_little(to, true), kLobFile), reference->file);
  return store_big(store_big(to, reference->offset), reference->length);
}

}  // namespace

Schema as_members(Schema schema) {
  for (Column& column : schema) {
    if (column.kind == Kind::kUInt64) column.kind = Kind::kInt64;
    if (java_type_of(column) == JavaType::kDouble) column.kind = Kind::kDouble;
  }
  return schema;
}

ColumnEncoder make_encoder(const Column& column, const Zone& zone) {
  switch (java_type_of(column)) {
    case JavaType::kBoolean:
      return short_encoder<bool>(column, [](char* to, bool value, auto) { return store_little(to, value); });
    case JavaType::kInteger:
    case JavaType::kFloat: return number_encoder<uint32_t>(column);
    case JavaType::kLong:
    case JavaType::kDouble: return number_encoder<uint64_t>(column);
    case JavaType::kBigDecimal: return decimal_encoder(column);
    case JavaType::kDate: return date_encoder(column, zone);
    case JavaType::kTime: return time_encoder(column, zone);
    case JavaType::kTimestamp: return timestamp_encoder(column, zone);
    case JavaType::kString: return bytes_encoder([](char* to, int32_t size) { return put_vint(to, size); });
    case JavaType::kBytesWritable: return bytes_encoder([](char* to, int32_t size) { return store_big(to, size); });
    case JavaType::kBlobRef: return long_encoder(column, with_lengths, put_blob);
  }
  std::unreachable();
}

}  // namespace ladle::sequence
