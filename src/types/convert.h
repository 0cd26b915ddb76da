#pragma once

#include <functional>

#include "types/array.h"
#include "types/loss.h"
#include "types/zone.h"

namespace ladle {

/// Turns one column's values into another kind. It may keep state, so each thread needs its own.
using Converter = std::function<Array(const Array&, ColumnLosses)>;

/// Gives Sqoop's text for each value, showing instants in `zone`. NULLs stay NULL.
Converter make_printer(const Column& column, const Zone& zone);

/// One value's text, with instants in UTC, for a message; nothing for NULL.
std::optional<std::string> value_text(const Column& column, const Array& values, int64_t row);

inline constexpr Misfit kUnreadable{.loss = Loss::kInvalid, .problem = "is not a value of the column's type"};

/// Converts between any two kinds; calendar fields and instants meet in `zone`. Text that does not parse is
/// kUnreadable. A value with no counterpart is a `range` misfit and becomes NULL. One with only a near counterpart is a
/// `precision` misfit, which is `requested` if the user named this conversion.
Converter make_converter(const Column& from, const Column& to, const Zone& zone, bool requested);

/// Takes a timestamp's fields to be in the zone `from`, and gives those of the same instant in `to`.
Converter make_reclocker(const Column& column, const Zone& from, const Zone& to);

/// `convert`, for a destination whose type is fixed, so that mapping a column is no way to keep a value.
Converter with_remedy(Converter convert, std::string_view remedy);

/// The epoch milliseconds that Java gives to the calendar fields `local` in `zone`: by the Julian calendar before
/// 1582, and rounded down. `exists` is false for a day or hour that was skipped.
Zone::Resolved to_java_millis(int64_t days, int64_t micros_of_day, Zone& zone);

/// The same for a date. A skipped midnight moves to one in the morning, which is still that date, and so `exists`.
Zone::Resolved date_to_java_millis(int64_t days, Zone& zone);

struct CalendarFields {
  int32_t days;
  int64_t micros_of_day;
};

/// Undoes to_java_millis. Nothing for a leap day that only the Julian calendar has, or a day beyond our dates.
std::optional<CalendarFields> from_java_millis(int64_t millis, Zone& zone);

/// One after the other.
Converter then(Converter first, Converter second);

}  // namespace ladle
