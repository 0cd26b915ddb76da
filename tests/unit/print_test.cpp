#include "types/print.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "types/parse.h"

namespace ladle {
namespace {

template <class Print, class... Args>
std::string printed(Print print, Args... args) {
  std::array<char, kLongestPrinted + kPadding> buffer{};
  return {buffer.data(), print(buffer.data(), args...)};
}

template <class Real>
std::string real(Real value) {
  return printed([](char* to, Real number) { return print_real(to, number); }, value);
}

RC_GTEST_PROP(Print, IntegersOfEveryLengthMatchTheLibrary, (int64_t value, uint8_t shift)) {
  value >>= shift % 64;
  RC_ASSERT(printed(print_integer, value) == std::to_string(value));
  RC_ASSERT(printed(print_unsigned, static_cast<uint64_t>(value)) == std::to_string(static_cast<uint64_t>(value)));
}

TEST(Print, RealsHaveJavasLayout) {
  for (const auto& [value, text] : std::vector<std::pair<double, std::string>>{{0.0, "0.0"},
                                                                               {-0.0, "-0.0"},
                                                                               {1, "1.0"},
                                                                               {100, "100.0"},
                                                                               {0.5, "0.5"},
                                                                               {0.001, "0.001"},
                                                                               {0.0123, "0.0123"},
                                                                               {0.0009999, "9.999E-4"},
                                                                               {9999999, "9999999.0"},
                                                                               {1e6, "1000000.0"},
                                                                               {1e7, "1.0E7"},
                                                                               {12345678.9, "1.23456789E7"},
                                                                               {0.1 + 0.2, "0.30000000000000004"},
                                                                               {5e-324, "4.9E-324"},
                                                                               {-INFINITY, "-Infinity"},
                                                                               {NAN, "NaN"}}) {
    EXPECT_EQ(real(value), text);
  }
  EXPECT_EQ(real(0.1F), "0.1");
  EXPECT_EQ(real(1e-45F), "1.4E-45");
}

RC_GTEST_PROP(Print, EveryDoubleReadsBack, (uint64_t bits)) {
  const auto value = std::bit_cast<double>(bits * 0x9E3779B97F4A7C15);
  RC_PRE(!std::isnan(value));
  RC_ASSERT(parse_real<double>(real(value)).value_or(NAN) == value);
}

RC_GTEST_PROP(Print, RealsWithoutAnExponentHaveTheLibrarysDigits, (uint32_t digits, bool is_long)) {
  const double value =
      (1 + (digits % 8'999'999 / (is_long ? 999'983.0 : 1e6))) * std::pow(10, *rc::gen::inRange(-3, 7));
  const std::string shortest = fmt::format("{}", value);
  RC_PRE(value >= 1e-3 && value < 1e7);
  RC_ASSERT(real(-value) == "-" + shortest + (shortest.contains('.') ? "" : ".0"));
}

RC_GTEST_PROP(Print, DecimalsOfUpTo64BitsKeepTheirZeros, (uint64_t digits, uint8_t shift)) {
  digits = (digits * 0x9E3779B97F4A7C15) >> (shift % 64);
  const int scale = *rc::gen::inRange(1, 22);
  std::string expected = fmt::format("{:0{}}", digits, scale + 1);
  RC_ASSERT(printed(print_decimal, Int128{digits}, scale) == expected.insert(expected.size() - scale, "."));
}

RC_GTEST_PROP(Print, DecimalsOfEveryScaleReadBack, (int64_t high, uint64_t low)) {
  const int precision = *rc::gen::inRange(1, 39);
  const int scale = *rc::gen::inRange(0, precision + 1);
  const Int128 value = (Int128{high} * static_cast<Int128>(low)) % kPowersOfTen.at(precision);
  const std::string text = printed(print_decimal, value, scale);
  const Numeral number = parse_numeral(text).value_or(Numeral{});
  const auto back = to_unscaled(number, precision, scale, Rounding::kTowardZero);
  RC_ASSERT(std::ssize(number.fraction) == scale);
  RC_ASSERT(to_plain_text(number) == text);
  RC_ASSERT(static_cast<bool>(back && back->exact && back->value == value));
}

RC_GTEST_PROP(Print, TimestampsReadBackInEitherEra, (int64_t micros, bool counts_bc)) {
  micros /= 2;
  const auto parsed = parse_timestamp(printed(print_timestamp, micros, counts_bc));
  RC_ASSERT(static_cast<bool>(parsed && parsed->local_micros() == micros));
}

TEST(Print, DatesAndTimesOutsideTheUsualRange) {
  const auto year_zero = static_cast<int32_t>(days_from_civil({0, 12, 31}));
  EXPECT_EQ(printed(print_date, year_zero, true), "0001-12-31 BC");
  EXPECT_EQ(printed(print_date, year_zero, false), "0000-12-31");
  EXPECT_EQ(printed(print_date, infinity<int32_t>(false), true), "-infinity");
  EXPECT_EQ(printed(print_timestamp, int64_t{-1}, false), "1969-12-31 23:59:59.999999");
  EXPECT_EQ(printed(print_time, int64_t{-3'020'399'500'000}), "-838:59:59.5");
}

TEST(Parse, NumbersAreRoundedOnlyWithNotice) {
  const auto fit = [](std::string_view text, Rounding rounding) {
    const auto fitted = to_unscaled(parse_numeral(text).value_or(Numeral{}), 4, 2, rounding);
    return fitted ? fmt::format("{} {}", fitted->value, fitted->exact) : "none";
  };
  EXPECT_EQ(fit("0012.3400", Rounding::kHalfUp), "1234 true");
  EXPECT_EQ(fit("-1.005", Rounding::kHalfUp), "-101 false");
  EXPECT_EQ(fit("-1.009", Rounding::kTowardZero), "-100 false");
  EXPECT_EQ(fit("5e-4", Rounding::kHalfUp), "0 false");
  EXPECT_EQ(fit("1e1", Rounding::kHalfUp), "1000 true");
  EXPECT_EQ(fit("99.995", Rounding::kHalfUp), "none");
  EXPECT_EQ(fit("100", Rounding::kHalfUp), "none");
}

TEST(Parse, MalformedValuesAreRefused) {
  for (const char* text : {"", "-", ".", "1e", "1,5", " 1", "0x10", "1e999999"})
    EXPECT_FALSE(parse_numeral(text)) << text;
  for (const char* text :
       {"2023-02-29", "24-01-01", "2024-01-01 24:00:00", "2024-01-01x", "03/04/2024", "2024-01-01 1:2:3."}) {
    EXPECT_FALSE(parse_timestamp(text)) << text;
  }
}

}  // namespace
}  // namespace ladle
