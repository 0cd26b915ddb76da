#pragma once

#include <functional>
#include <optional>
#include <string>

#include "types/array.h"
#include "types/loss.h"

/// Java's old date classes count the days before 1582-10-15 by the Julian calendar, and so do the files of older
/// versions of Spark and Hive.
namespace ladle {

/// The day that has the same year, month and day for us as `days` had for such a writer.
std::optional<int32_t> from_julian_day(int64_t days, int64_t row, ColumnLosses losses);

/// What a Parquet or Avro file's properties say of its writer.
class WriterCalendar {
 public:
  WriterCalendar() = default;
  /// `property` gives an empty text for a key that the file lacks.
  explicit WriterCalendar(const std::function<std::string(const char* key)>& property);

  bool is_old() const { return dates_ || timestamps_ || int96_; }
  /// The values as their writer meant them.
  Array mended(const Column& column, Array values, bool is_int96, ColumnLosses losses) const;

 private:
  bool dates_ = false;
  bool timestamps_ = false;
  bool int96_ = false;
  bool wrote_in_utc_ = false;
};

}  // namespace ladle
