#include "types/convert.h"

#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/strings.h"
#include "types/parse.h"
#include "types/print.h"
#include "types/utf8.h"

namespace ladle {
namespace {

constexpr Misfit kRepeatedHour{.loss = Loss::kPrecision,
                               .problem = "falls in an hour that the time zone repeats, so its text would be ambiguous",
                               .remedy = "--time-zone UTC",
                               .as_in_sqoop = true};
constexpr Misfit kSkippedTime{.loss = Loss::kRange,
                              .problem = "is a day or hour that Java's calendar skips in this time zone",
                              .remedy = "--types logical or --map-column-java {}=String",
                              .as_in_sqoop = true};
constexpr Misfit kBelowMillis{.loss = Loss::kPrecision,
                              .problem = "has microseconds, and Sqoop's types keep only milliseconds",
                              .remedy = "--types logical or --map-column-java {}=String",
                              .as_in_sqoop = true};
constexpr Misfit kNoMillis{.loss = Loss::kRange, .problem = "has no place among epoch milliseconds"};
constexpr Misfit kNoCounterpart{.loss = Loss::kRange, .problem = "does not fit the column's type"};
constexpr Misfit kRounded{.loss = Loss::kPrecision, .problem = "is more precise than the column's type"};
constexpr Misfit kNoSuchHour{.loss = Loss::kRange,
                             .problem = "is in an hour that the clocks skipped in this time zone",
                             .remedy = "--time-zone UTC, or the zone that it is meant in",
                             .as_in_sqoop = true};
constexpr Misfit kOffsetDropped{.loss = Loss::kPrecision,
                                .problem = "has an offset from UTC, and the column's type has no zone"};

const Column& text_column() {
  static const Column column{.name = "text"};
  return column;
}

template <class T, class Print>
Converter printer(size_t longest, Print print) {
  return [longest, print](const Array& in, ColumnLosses) {
    return map_short_bytes(text_column(), in, longest,
                           [&](int64_t row, char* to) { return print(to, in.get<T>(row)); });
  };
}

Converter instant_printer(bool counts_bc, Zone zone) {
  return [counts_bc, zone = std::move(zone)](const Array& in, ColumnLosses losses) mutable {
    const bool changes = !zone.fixed_offset();
    return map_short_bytes(text_column(), in, kLongestPrinted, [&](int64_t row, char* to) {
      const auto instant = in.get<int64_t>(row);
      if (is_infinite(instant)) return print_timestamp(to, instant, counts_bc);
      const int64_t local = zone.to_local(instant);
      if (changes && zone.to_instant(local).instant != instant) losses.report(row, kRepeatedHour);
      return print_timestamp(to, local, counts_bc);
    });
  };
}

Converter hex_printer(const Column& column) {
  return [text = column.as(Kind::kString)](const Array& in, ColumnLosses) {
    return map_bytes(
        text, in, 3 * in.all_bytes().size(), [&](int64_t row) { return 3 * in.bytes(row).size(); },
        [&](int64_t row, char* to) { return print_hex(to, in.bytes(row)); });
  };
}

Array unchanged(const Array& in, ColumnLosses /*losses*/) { return in; }

template <class T>
Converter millis_converter(const Column& from, const Column& to, Zone zone) {
  return [kind = from.kind, to, zone = std::move(zone)](const Array& in, ColumnLosses losses) mutable {
    return map_values<int64_t>(to, in, [&](int64_t row) -> std::optional<int64_t> {
      const T value = in.get<T>(row);
      if (is_infinite(value) || (kind == Kind::kTime && (value < 0 || int64_t{value} >= kMicrosPerDay))) {
        return losses.drop(row, kNoMillis);
      }
      if (kind != Kind::kDate && value % 1000 != 0) losses.report(row, kBelowMillis);
      if (kind == Kind::kInstant) return floor_div(value, 1000);
      const auto millis = kind == Kind::kDate
                              ? date_to_java_millis(value, zone)
                              : to_java_millis(floor_div(value, kMicrosPerDay), floor_mod(value, kMicrosPerDay), zone);
      if (!millis.exists) losses.report(row, kSkippedTime);
      return millis.instant;
    });
  };
}

const Misfit& why_unfit(const Column& column, std::string_view text) {
  const bool is_of_the_kind =
      column.is_temporal() ? parse_timestamp(text).has_value() : parse_real<double>(text) || parse_numeral(text);
  return is_of_the_kind ? kNoCounterpart : kUnreadable;
}

Misfit why_inexact(Kind kind, std::string_view text) {
  const auto stamp = parse_timestamp(text);
  if (stamp && stamp->exact && kind == Kind::kInstant) return kNoSuchHour;
  if (stamp && stamp->exact && kind == Kind::kTimestamp) return kOffsetDropped;
  // Sqoop read a number into a float, and nanoseconds into a timestamp. It refused whatever else is rounded here.
  return kRounded.as_in_sqoop_if(kind == Kind::kFloat || kind == Kind::kDouble || kind == Kind::kTimestamp ||
                                 kind == Kind::kInstant);
}

// `parse` gives optional<Fitted<T>> for a value's text.
template <class T, class Parse>
Converter parser(const Column& to, bool requested, Parse parse) {
  return [to, requested, parse](const Array& in, ColumnLosses losses) mutable {
    return map_values<T>(to, in, [&](int64_t row) -> std::optional<T> {
      const std::string_view text = trim(in.bytes(row));
      const auto fitted = parse(text);
      if (!fitted) return losses.drop(row, why_unfit(to, text));
      if (!fitted->exact) losses.report(row, why_inexact(to.kind, text).requested_if(requested));
      return static_cast<T>(fitted->value);
    });
  };
}

std::optional<Numeral> as_number(std::string_view text) {
  if (text == "true" || text == "false") return Numeral{.whole = text == "true" ? "1" : "0"};
  return parse_numeral(text);
}

template <class T>
std::optional<Fitted<Int128>> fit_integer(std::string_view text) {
  const auto number = as_number(text);
  const auto whole = number ? to_unscaled(*number, 20, 0, Rounding::kTowardZero) : std::nullopt;
  const bool fits =
      whole && whole->value >= std::numeric_limits<T>::min() && whole->value <= std::numeric_limits<T>::max();
  return fits ? whole : std::nullopt;
}

template <class Real>
std::optional<Fitted<Real>> fit_real(std::string_view text) {
  const auto value = parse_real<Real>(text);
  if (!value) return std::nullopt;
  if (text.size() <= std::numeric_limits<Real>::digits10 && std::isnormal(*value)) return {{*value, true}};
  std::array<char, kLongestPrinted + kPadding> printed{};
  const auto given = parse_numeral(text);
  const auto kept = parse_numeral({printed.data(), print_real(printed.data(), *value)});
  return {{*value, !given || !kept || same_number(*given, *kept)}};
}

std::optional<Fitted<bool>> fit_boolean(std::string_view text) {
  if (const auto value = parse_boolean(text)) return {{*value, true}};
  const auto number = parse_numeral(text);
  if (!number) return std::nullopt;
  const bool zero = same_number(*number, {});
  return {{!zero, zero || same_number(*number, {.whole = "1"})}};
}

std::optional<Fitted<int32_t>> fit_date(std::string_view text) {
  const auto parsed = parse_timestamp(text);
  if (!parsed) return std::nullopt;
  return {{parsed->days, parsed->exact && parsed->micros_of_day == 0 && !parsed->offset_seconds}};
}

std::optional<Fitted<int64_t>> fit_time(std::string_view text) {
  const auto stamp = parse_timestamp(text);
  return stamp && !is_infinite(stamp->days) ? Fitted<int64_t>{stamp->micros_of_day, false} : parse_time(text);
}

std::optional<Fitted<int64_t>> fit_timestamp(std::string_view text, Kind kind, Zone& zone) {
  const auto parsed = parse_timestamp(text);
  const auto local = parsed ? parsed->local_micros() : std::nullopt;
  if (!parsed || !local) return std::nullopt;
  if (is_infinite(*local) || (kind == Kind::kTimestamp && !parsed->offset_seconds)) return {{*local, parsed->exact}};
  if (parsed->offset_seconds) {
    const int64_t instant = *local - (*parsed->offset_seconds * kMicrosPerSecond);
    if (kind == Kind::kInstant) return {{instant, parsed->exact}};
    // An offset that the zone would give back is not lost.
    const auto again = zone.to_instant(*local);
    return {{*local, parsed->exact && again.exists && again.instant == instant}};
  }
  const auto resolved = zone.to_instant(*local);
  return {{resolved.instant, parsed->exact && resolved.exists}};
}

Converter number_text_parser(const Column& to) {
  return [to](const Array& in, ColumnLosses losses) {
    ArrayBuilder out(to, in.size(), in.all_bytes().size());
    for (int64_t row = 0; row < in.size(); ++row) {
      const std::string_view text = trim(in.bytes(row));
      if (const auto number = as_number(text)) {
        out.set_bytes(row, to_plain_text(*number));
      } else if (text == "NaN" || text == "Infinity" || text == "-Infinity") {
        out.set_bytes(row, text);
      } else {
        if (!in.is_null(row)) losses.report(row, kUnreadable);
        out.set_null(row);
      }
    }
    return out.finish();
  };
}

Converter make_parser(const Column& to, Zone zone, bool requested) {
  const auto fit_decimal = [to](std::string_view text) {
    const auto number = as_number(text);
    return number ? to_unscaled(*number, to.precision, to.scale, Rounding::kHalfUp) : std::nullopt;
  };
  switch (to.kind) {
    case Kind::kBoolean: return parser<bool>(to, requested, fit_boolean);
    case Kind::kInt32: return parser<int32_t>(to, requested, fit_integer<int32_t>);
    case Kind::kInt64:
    case Kind::kEpochMillis: return parser<int64_t>(to, requested, fit_integer<int64_t>);
    case Kind::kUInt64: return parser<uint64_t>(to, requested, fit_integer<uint64_t>);
    case Kind::kFloat: return parser<float>(to, requested, fit_real<float>);
    case Kind::kDouble: return parser<double>(to, requested, fit_real<double>);
    case Kind::kDecimal:
      return to.is_narrow_decimal() ? parser<int64_t>(to, requested, fit_decimal)
                                    : parser<Int128>(to, requested, fit_decimal);
    case Kind::kNumberText: return number_text_parser(to);
    case Kind::kDate: return parser<int32_t>(to, requested, fit_date);
    case Kind::kTime: return parser<int64_t>(to, requested, fit_time);
    case Kind::kTimestamp:
    case Kind::kInstant:
      return parser<int64_t>(to, requested, [kind = to.kind, zone = std::move(zone)](std::string_view text) mutable {
        return fit_timestamp(text, kind, zone);
      });
    case Kind::kString:
    case Kind::kBinary: return unchanged;
  }
  std::unreachable();
}

template <class From>
Converter widener(const Column& to) {
  return [to](const Array& in, ColumnLosses losses) {
    return map_values<int64_t>(to, in, [&](int64_t row) -> std::optional<int64_t> {
      if (!std::in_range<int64_t>(in.get<From>(row))) return losses.drop(row, kNoCounterpart);
      return static_cast<int64_t>(in.get<From>(row));
    });
  };
}

}  // namespace

Converter make_reclocker(const Column& column, const Zone& from, const Zone& to) {
  static constexpr Misfit kNoSuchTime{
      .loss = Loss::kRange,
      .problem = "is skipped or repeated by the clocks of the URL's zone or of this machine's",
      .remedy = "preserveInstants=false in the URL",
      .as_in_sqoop = true};
  const auto standard = [](Zone zone) {
    constexpr int64_t kWinter = days_from_civil({.year = 2020, .month = 1, .day = 1}) * kMicrosPerDay;
    constexpr int64_t kSummer = kWinter + (182 * kMicrosPerDay);
    return std::min(zone.to_local(kWinter) - kWinter, zone.to_local(kSummer) - kSummer);
  };
  return [column, from = from, to = to, old = standard(to) - standard(from)](const Array& values,
                                                                             ColumnLosses losses) mutable {
    return map_values<int64_t>(column, values, [&](int64_t row) {
      const auto local = values.get<int64_t>(row);
      if (is_infinite(local)) return local;
      if (local < kStartOf1900) return local + old;
      const Zone::Resolved resolved = from.to_instant(local);
      const int64_t moved = to.to_local(resolved.instant);
      if (!resolved.exists || to.to_instant(moved).instant != resolved.instant) losses.report(row, kNoSuchTime);
      return moved;
    });
  };
}

Zone::Resolved to_java_millis(int64_t days, int64_t micros_of_day, Zone& zone) {
  bool exists = true;
  if (days < kFirstGregorianDay) {
    days = days_from_julian(civil_from_days(days));
    exists = days < kFirstGregorianDay;
  }
  // Whole 400-year cycles are set aside, since a date may lie beyond the range of microseconds.
  const int64_t cycles = std::max<int64_t>(0, (days / kDaysPer400Years) - 2);
  const int64_t set_aside = cycles * kDaysPer400Years;
  const auto resolved = zone.to_instant(((days - set_aside) * kMicrosPerDay) + micros_of_day);
  return {.instant = floor_div(resolved.instant, 1000) + (set_aside * kSecondsPerDay * 1000),
          .exists = exists && resolved.exists};
}

Zone::Resolved date_to_java_millis(int64_t days, Zone& zone) {
  Zone::Resolved millis = to_java_millis(days, 0, zone);
  millis.exists = millis.exists || from_java_millis(millis.instant, zone).value_or(CalendarFields{}).days == days;
  return millis;
}

std::optional<CalendarFields> from_java_millis(int64_t millis, Zone& zone) {
  constexpr int64_t kMillisPerDay = kSecondsPerDay * 1000;
  const int64_t set_aside = std::max<int64_t>(0, (millis / kMillisPerDay / kDaysPer400Years) - 2) * kDaysPer400Years;
  if (millis < (INT64_MIN / 1000) + (2 * kMillisPerDay)) return std::nullopt;
  const int64_t local = zone.to_local((millis - (set_aside * kMillisPerDay)) * 1000);
  int64_t days = floor_div(local, kMicrosPerDay) + set_aside;
  if (days < kFirstGregorianDay) {
    const CivilDate date = julian_from_days(days);
    if (!is_real_date(date)) return std::nullopt;
    days = days_from_civil(date);
  }
  if (days >= INT32_MAX) return std::nullopt;
  return CalendarFields{.days = static_cast<int32_t>(days), .micros_of_day = floor_mod(local, kMicrosPerDay)};
}

Converter make_printer(const Column& column, const Zone& zone) {
  const bool bc = column.counts_bc;
  const auto integer = [](char* to, int64_t value) { return print_integer(to, value); };
  const auto real = [](char* to, auto value) { return print_real(to, value); };
  const auto decimal = [scale = column.scale](char* to, Int128 value) { return print_decimal(to, value, scale); };
  switch (column.kind) {
    case Kind::kBoolean:
      return printer<bool>(5, [](char* to, bool value) { return value ? put(to, "true") : put(to, "false"); });
    case Kind::kInt32: return printer<int32_t>(11, integer);
    case Kind::kInt64:
    case Kind::kEpochMillis: return printer<int64_t>(20, integer);
    case Kind::kUInt64:
      return printer<uint64_t>(20, [](char* to, uint64_t value) { return print_unsigned(to, value); });
    case Kind::kFloat: return printer<float>(24, real);
    case Kind::kDouble: return printer<double>(24, real);
    case Kind::kDecimal:
      return column.is_narrow_decimal() ? printer<int64_t>(24, decimal) : printer<Int128>(kLongestPrinted, decimal);
    case Kind::kDate: return printer<int32_t>(20, [bc](char* to, int32_t days) { return print_date(to, days, bc); });
    case Kind::kTime: return printer<int64_t>(28, print_time);
    case Kind::kTimestamp:
      return printer<int64_t>(36, [bc](char* to, int64_t micros) { return print_timestamp(to, micros, bc); });
    case Kind::kInstant: return instant_printer(bc, zone);
    case Kind::kBinary: return hex_printer(column);
    case Kind::kNumberText:
    case Kind::kString: return unchanged;
  }
  std::unreachable();
}

std::optional<std::string> value_text(const Column& column, const Array& values, int64_t row) {
  if (values.is_null(row)) return std::nullopt;
  LossLog ignored;
  const Batch one = take_rows({column}, {.rows = values.size(), .columns = {values}}, std::array{row});
  return std::string(make_printer(column, Zone())(one.columns.front(), {.log = &ignored, .column = 0}).bytes(0));
}

Converter with_remedy(Converter convert, std::string_view remedy) {
  return [convert = std::move(convert), remedy](const Array& in, ColumnLosses losses) {
    LossLog found;
    Array out = convert(in, {.log = &found, .column = 0});
    for (LossLog::Refusal& refusal : found.take_refusals()) {
      if (refusal.misfit.remedy.contains("--map-column-java")) refusal.misfit.remedy = remedy;
      losses.report(refusal.row, refusal.misfit);
    }
    return out;
  };
}

Converter make_converter(const Column& from, const Column& to, const Zone& zone, bool requested) {
  if (same_values(from, to)) return unchanged;
  if (to.kind == Kind::kEpochMillis && from.is_temporal()) {
    return from.kind == Kind::kDate ? millis_converter<int32_t>(from, to, zone)
                                    : millis_converter<int64_t>(from, to, zone);
  }
  if (to.kind == Kind::kInt64 && from.kind == Kind::kInt32) return widener<int32_t>(to);
  if (to.kind == Kind::kInt64 && from.kind == Kind::kUInt64) return widener<uint64_t>(to);
  if (to.kind == Kind::kNumberText && from.kind == Kind::kDecimal) return make_printer(from, zone);

  // Everything else goes by way of the value's text, so that each kind needs one rule out and one rule in.
  const Converter to_text = from.kind != Kind::kBinary
                                ? make_printer(from, zone)
                                : [text = from.as(Kind::kString), requested](const Array& in, ColumnLosses losses) {
                                    return checked_utf8(text, in, losses, requested);
                                  };
  return then(to_text, make_parser(to, zone, requested));
}

Converter then(Converter first, Converter second) {
  return [first = std::move(first), second = std::move(second)](const Array& in, ColumnLosses losses) {
    return second(first(in, losses), losses);
  };
}

}  // namespace ladle
