#pragma once

#include <cstdint>
#include <string_view>

#include "format/bounds.h"
#include "format/orc/encoding.h"

/// What ORC says of a column in a group of rows, a stripe or a file. Readers skip rows by it, and Java's takes a column
/// without bounds for all NULL. So bounds are never left out, and are widened where they cannot be exact.
namespace ladle::orc_format {

template <class T>
struct Statistics {
  int64_t count = 0;
  bool has_null = false;
  Bounds<T> bounds;
  /// Of the floats, the true values or the lengths.
  std::conditional_t<std::is_floating_point_v<T>, double, int64_t> sum = 0;

  void add(const Statistics& other) {
    count += other.count;
    has_null = has_null || other.has_null;
    bounds.add(other.bounds);
    sum += other.sum;
  }
  /// The start of a ColumnStatistics, to which the functions below add the part for one type.
  Message common() const { return Message().number(1, count).number(10, has_null ? 1 : 0); }
};

Message describe_booleans(const Statistics<bool>& statistics);
Message describe_integers(const Statistics<int64_t>& statistics, bool are_dates);
Message describe_reals(const Statistics<double>& statistics);
Message describe_decimals(const Statistics<Int128>& statistics, int scale);
/// Of microseconds, with the calendar fields taken as in UTC.
Message describe_timestamps(const Statistics<int64_t>& statistics);
Message describe_bytes(const Statistics<std::string_view>& statistics, bool is_text);

}  // namespace ladle::orc_format
