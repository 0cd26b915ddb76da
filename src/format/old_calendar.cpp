#include "format/old_calendar.h"

#include "types/calendar.h"

namespace ladle {
namespace {

constexpr Misfit kJulianLeapDay{.loss = Loss::kRange, .problem = "is a leap day that only the Julian calendar has"};
constexpr Misfit kOldClock{
    .loss = Loss::kPrecision,
    .problem = "is before 1900, and the old calendar of its file may have moved it by a part of its zone's offset"};

}  // namespace

std::optional<int32_t> from_julian_day(int64_t days, int64_t row, ColumnLosses losses) {
  if (days >= kFirstGregorianDay) return days;
  const CivilDate date = julian_from_days(days);
  if (!is_real_date(date)) return losses.drop(row, kJulianLeapDay);
  return days_from_civil(date);
}

WriterCalendar::WriterCalendar(const std::function<std::string(const char* key)>& property) {
  const std::string spark = property("org.apache.spark.version");
  const bool is_old_spark = spark.starts_with("1.") || spark.starts_with("2.");
  timestamps_ = is_old_spark || !property("org.apache.spark.legacyDateTime").empty();
  int96_ = is_old_spark || spark.starts_with("3.0.") || !property("org.apache.spark.legacyINT96").empty();
  if (property("writer.proleptic") == "false") timestamps_ = int96_ = true;
  dates_ = timestamps_ || property("writer.date.proleptic") == "false";
  const std::string zone = property("org.apache.spark.timeZone") + property("writer.time.zone");
  wrote_in_utc_ = zone == "UTC" || zone == "Etc/UTC" || zone == "GMT" || zone == "Z";
}

Array WriterCalendar::mended(const Column& column, Array values, bool is_int96, ColumnLosses losses) const {
  if (column.kind == Kind::kDate && dates_) {
    return map_values<int32_t>(column, values,
                               [&](int64_t row) { return from_julian_day(values.get<int32_t>(row), row, losses); });
  }
  if (column.kind != Kind::kInstant || !(is_int96 ? int96_ : timestamps_)) return values;
  return map_values<int64_t>(column, values, [&](int64_t row) {
    const auto micros = values.get<int64_t>(row);
    const int64_t day = floor_div(micros, kMicrosPerDay);
    // Those classes also knew no local mean time.
    if (micros < kStartOf1900 && !wrote_in_utc_) losses.report(row, kOldClock);
    return from_julian_day(day, row, losses).transform([&](int64_t ours) {
      return micros + ((ours - day) * kMicrosPerDay);
    });
  });
}

}  // namespace ladle
