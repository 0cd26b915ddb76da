#include "types/print.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace ladle {
namespace {

struct Scientific {
  uint64_t digits;
  int exponent;  // Of the last digit.
};

// Java prints two digits at least, and picks the nearest two rather than padding one: 4.9E-324, not 5.0E-324. Only a
// subnormal is coarse enough for that to differ.
Scientific two_digits(double value) {
  std::array<char, 16> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 1).ptr;
  int exponent = 0;
  std::from_chars(text.begin() + 4, end, exponent);
  return {.digits = static_cast<uint64_t>(((text[0] - '0') * 10) + (text[2] - '0')), .exponent = exponent - 1};
}

// Straight into place: copying digits out of a buffer would wait for their stores. 10^scale and the fraction must
// together fit 64 bits.
char* print_scaled(char* to, uint64_t digits, int scale) {
  const auto power = static_cast<uint64_t>(kPowersOfTen[scale]);
  char* const point = print_unsigned(to, digits / power);
  char* const end = print_unsigned(point, power + (digits % power));
  *point = '.';
  return end;
}

template <class Real>
char* print_like_java(char* to, Real value) {
  if (std::isnan(value)) return put(to, "NaN");
  if (std::signbit(value)) *to++ = '-';
  value = std::abs(value);
  if (std::isinf(value)) return put(to, "Infinity");
  if (value == 0) return put(to, "0.0");

  // fmt's digit generator alone: formatting with it, or with to_chars, would mean parsing the digits out again.
  const auto shortest = fmt::detail::dragonbox::to_decimal(value);
  Scientific number{.digits = shortest.significand, .exponent = shortest.exponent};
  if (number.digits < 10 && !std::isnormal(value)) number = two_digits(value);
  if (value >= static_cast<Real>(1e-3) && value < static_cast<Real>(1e7)) {
    if (number.exponent < 0) return print_scaled(to, number.digits, -number.exponent);
    return put(print_unsigned(to, number.digits * static_cast<uint64_t>(kPowersOfTen[number.exponent])), ".0");
  }
  char* end = print_unsigned(to + 1, number.digits);
  const int64_t exponent = number.exponent + (end - to - 2);
  to[0] = std::exchange(to[1], '.');
  return print_integer(put(end, number.digits < 10 ? "0E" : "E"), exponent);
}

char* print_fraction(char* to, unsigned micros) {
  *to = '.';
  const char* shortest = to + 2;
  to = print_six_digits(to + 1, micros);
  while (to > shortest && to[-1] == '0') --to;
  return to;
}

char* print_infinity(char* to, bool positive) { return put(to, positive ? "infinity" : "-infinity"); }

// Turns the year into its count before Christ, if it is to be written so.
bool take_era(CivilDate& date, bool counts_bc) {
  if (!counts_bc || date.year > 0) return false;
  date.year = 1 - date.year;
  return true;
}

}  // namespace

char* print_decimal(char* to, Int128 unscaled, int scale) {
  if (unscaled < 0) *to++ = '-';
  const UInt128 magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : unscaled;
  if (const auto low = static_cast<uint64_t>(magnitude); low == magnitude && scale <= 18)
    return scale == 0 ? print_unsigned(to, low) : print_scaled(to, low, scale);
  std::array<char, 40 + kPadding> buffer;
  const std::string_view digits(buffer.data(), fmt::format_to(buffer.data(), "{}", magnitude));
  const int whole = static_cast<int>(digits.size()) - scale;
  if (scale == 0) return put_padded(to, digits);
  if (whole <= 0) return put_padded(std::fill_n(put(to, "0."), -whole, '0'), digits);
  to = put_padded(to, digits.substr(0, whole));
  *to = '.';
  return put_padded(to + 1, digits.substr(whole));
}

char* print_real(char* to, float value) { return print_like_java(to, value); }
char* print_real(char* to, double value) { return print_like_java(to, value); }

char* print_date(char* to, int32_t days, bool counts_bc) {
  if (is_infinite(days)) return print_infinity(to, days > 0);
  CivilDate date = civil_from_days(days);
  const bool bc = take_era(date, counts_bc);
  to = print_civil(to, date);
  return bc ? put(to, " BC") : to;
}

char* print_time(char* to, int64_t micros) {
  if (micros < 0) *to++ = '-';
  const uint64_t length = micros < 0 ? 0 - static_cast<uint64_t>(micros) : micros;
  to = print_clock(to, length / kMicrosPerSecond);
  return length % kMicrosPerSecond == 0 ? to : print_fraction(to, length % kMicrosPerSecond);
}

char* print_timestamp(char* to, int64_t micros, bool counts_bc) {
  if (is_infinite(micros)) return print_infinity(to, micros > 0);
  CivilDate date = civil_from_days(floor_div(micros, kMicrosPerDay));
  const bool bc = take_era(date, counts_bc);
  const uint64_t of_day = floor_mod(micros, kMicrosPerDay);
  to = print_civil(to, date);
  *to = ' ';
  to = print_fraction(print_clock(to + 1, of_day / kMicrosPerSecond), of_day % kMicrosPerSecond);
  return bc ? put(to, " BC") : to;
}

char* print_hex(char* to, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) {
    *to++ = kDigits[byte >> 4];
    *to++ = kDigits[byte & 15];
    *to++ = ' ';
  }
  return bytes.empty() ? to : to - 1;
}

char* print_uuid(char* to, std::string_view bytes) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *to++ = '-';
    to = print_hex(to, bytes.substr(i, 1));
  }
  return to;
}

}  // namespace ladle
