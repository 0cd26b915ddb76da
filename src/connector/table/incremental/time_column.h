#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connector/table/incremental/checked_rows.h"
#include "types/calendar.h"

namespace ladle {

/// Microseconds since 1970, in UTC for a column of instants and else on the column's own calendar.
using Time = int64_t;

/// Before any time that a column holds, and so also what stands for no time.
inline constexpr Time kNever = days_from_civil({.year = -9999, .month = 1, .day = 1}) * kMicrosPerDay;
inline constexpr Time kFirstTime = days_from_civil({.year = 1, .month = 1, .day = 1}) * kMicrosPerDay;
inline constexpr Time kLastTime = (days_from_civil({.year = 10'000, .month = 1, .day = 1}) * kMicrosPerDay) - 1;

/// Turns times into conditions on the check column, and back.
class TimeColumn {
 public:
  /// `zone` is the session's, where the server leaves that to us. Throws a data Error if the column holds a value that
  /// no condition could find.
  TimeColumn(const CheckedRows& rows, std::string zone);

  const std::string& name() const { return rows_.column().name; }
  bool is_date() const { return rows_.column().kind == Kind::kDate; }
  bool holds_instants() const { return holds_instants_; }
  /// The column's time as SQL.
  const std::string& sql() const { return sql_; }

  /// For a value of `sql` or of the clock. kNever for NULL, a zero date and anything else outside the years 1 to 9999.
  Time parse(const std::optional<std::string>& text) const;
  /// For a position, in which a time without an offset is the session's local time. Throws a usage Error for no time.
  Time parse_position(const std::string& text) const;

  /// For a position.
  std::string exact(Time time) const;
  /// In Sqoop's form, which is the session's local time, unless the clocks showed that time twice.
  std::string shown(Time time) const;

  /// No row that is without a time meets the condition.
  std::string compare(std::string_view comparison, Time time) const;
  /// The condition for the rows that have NULL, or whatever else the database writes for no time.
  std::string undated() const;
  Time greatest(const std::string& condition) const { return parse(rows_.greatest(sql_, condition)); }

 private:
  void check_texts();
  std::string value_of(const std::string& expression) const;
  Time to_instant(Time local) const;
  Time to_local(Time instant) const;

  const CheckedRows& rows_;
  const db::Dialect& dialect_;
  std::string zone_;
  bool holds_instants_;
  std::string sql_;
  /// Of a column of text: every value starts with its date.
  bool sorts_by_day_ = false;
};

}  // namespace ladle
