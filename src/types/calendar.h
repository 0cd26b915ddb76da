#pragma once

#include <cstdint>
#include <limits>

/// Day counts since 1970-01-01 and the proleptic Gregorian calendar. std::chrono stops at the year 32767, and
/// PostgreSQL's dates go on for millions more.
namespace ladle {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kMicrosPerDay = kSecondsPerDay * kMicrosPerSecond;
inline constexpr int64_t kDaysPer400Years = 146'097;

/// The largest and smallest values of a date or timestamp stand for PostgreSQL's infinity and -infinity.
template <class T>
constexpr bool is_infinite(T value) {
  return value == std::numeric_limits<T>::max() || value == std::numeric_limits<T>::min();
}

template <class T>
constexpr T infinity(bool positive) {
  return positive ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return (value / divisor) - static_cast<int64_t>(value % divisor < 0);
}

constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

struct CivilDate {
  int64_t year;  // 0 is the year before 1.
  unsigned month;
  unsigned day;
};

constexpr bool is_real_date(const CivilDate& date) {
  if (date.month < 1 || date.month > 12 || date.day < 1) return false;
  if (date.month != 2) return date.day <= 30 + ((date.month + (date.month / 8)) % 2);
  const bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
  return date.day <= (leap ? 29U : 28U);
}

// The arithmetic below starts each year in March, which puts the leap day last, and starts the count far enough back
// that every date is a positive number.
namespace calendar_detail {
inline constexpr int64_t kYearsBack = 400 * 15'000;
inline constexpr int64_t kDaysBack = 719'468 + (kDaysPer400Years * 15'000);

constexpr uint64_t march_year(const CivilDate& date) { return date.year + kYearsBack - (date.month < 3 ? 1 : 0); }
constexpr int64_t julian_count(const CivilDate& date) {
  const unsigned months_since_march = date.month < 3 ? date.month + 9 : date.month - 3;
  return static_cast<int64_t>((march_year(date) * 1461 / 4) + (((153 * months_since_march) + 2) / 5) + date.day - 1);
}
constexpr CivilDate from_march(uint64_t year, unsigned day_of_year) {
  const unsigned months = ((5 * day_of_year) + 2) / 153;
  return {.year = static_cast<int64_t>(year) - kYearsBack + (months >= 10 ? 1 : 0),
          .month = months >= 10 ? months - 9 : months + 3,
          .day = day_of_year - (((153 * months) + 2) / 5) + 1};
}
inline constexpr int64_t kJulianDaysBack = 719'470 + (kYearsBack * 1461 / 4);
}  // namespace calendar_detail

constexpr int64_t days_from_civil(const CivilDate& date) {
  const auto centuries = static_cast<int64_t>(calendar_detail::march_year(date) / 100);
  return calendar_detail::julian_count(date) - centuries + (centuries / 4) - calendar_detail::kDaysBack;
}

constexpr CivilDate civil_from_days(int64_t days) {
  const uint64_t quarters = (4 * static_cast<uint64_t>(days + calendar_detail::kDaysBack)) + 3;
  const auto in_century = static_cast<unsigned>(quarters % kDaysPer400Years) | 3;
  return calendar_detail::from_march((quarters / kDaysPer400Years * 100) + (in_century / 1461), in_century % 1461 / 4);
}

/// Java's old date classes, and so Sqoop, use the Julian calendar before this day, 1582-10-15.
inline constexpr int64_t kFirstGregorianDay = -141'427;

constexpr int64_t days_from_julian(const CivilDate& date) {
  return calendar_detail::julian_count(date) - calendar_detail::kJulianDaysBack;
}

constexpr CivilDate julian_from_days(int64_t days) {
  const uint64_t quarters = (4 * static_cast<uint64_t>(days + calendar_detail::kJulianDaysBack)) + 3;
  return calendar_detail::from_march(quarters / 1461, static_cast<unsigned>(quarters % 1461 / 4));
}

/// In microseconds. Before it, Java's old classes give a zone its standard offset of today.
inline constexpr int64_t kStartOf1900 = days_from_civil({.year = 1900, .month = 1, .day = 1}) * kMicrosPerDay;

}  // namespace ladle
