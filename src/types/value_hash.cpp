#include "types/value_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cmath>
#include <limits>

#include "types/parse.h"
#include "types/print.h"

namespace ladle {
namespace {

// Arbitrary, so that no likely value has them.
constexpr uint64_t kHashOfNull = 0xA076'1D64'78BD'642F;
constexpr uint64_t kSeedOfNumbers = 0xE703'7ED1'A0B4'28DB;
constexpr size_t kDigitsInAWord = 19;

uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t hash_scaled(bool negative, uint64_t digits, int64_t power) {
  if (digits == 0) return kSeedOfNumbers;
  for (; digits % 10 == 0; digits /= 10) ++power;
  return combine_hashes(combine_hashes(kSeedOfNumbers, (2 * power) + (negative ? 1 : 0)), digits);
}

uint64_t with_digits(uint64_t number, std::string_view digits) {
  for (const char digit : digits) number = (number * 10) + (digit - '0');
  return number;
}

uint64_t hash_number(std::string_view text) {
  const std::optional<Numeral> number = parse_numeral(text);
  if (!number) return hash_bytes(text);
  const auto& [negative, whole, fraction, exponent] = *number;
  if (whole.size() + fraction.size() <= kDigitsInAWord)
    return hash_scaled(negative, with_digits(with_digits(0, whole), fraction), exponent - std::ssize(fraction));
  const auto [digits, power] = significant_digits(*number);
  if (digits.size() <= kDigitsInAWord) return hash_scaled(negative, with_digits(0, digits), power);
  return combine_hashes(hash_scaled(negative, 1, power), hash_bytes(digits));
}

uint64_t hash_decimal(Int128 unscaled, int scale) {
  if (const auto narrow = static_cast<int64_t>(unscaled); narrow == unscaled)
    return hash_scaled(narrow < 0, narrow < 0 ? -static_cast<uint64_t>(narrow) : narrow, -scale);
  std::array<char, kLongestPrinted + kPadding> text{};
  return hash_number({text.data(), print_decimal(text.data(), unscaled, scale)});
}

uint64_t hash_real(double value) {
  if (std::fpclassify(value) == FP_NAN) value = std::numeric_limits<double>::quiet_NaN();
  return value == 0 ? 0 : std::bit_cast<uint64_t>(value);
}

template <class T>
void hash_each(const Array& values, std::span<uint64_t> hashes, auto hash) {
  for (int64_t row = 0; row < std::ssize(hashes); ++row)
    hashes[row] = values.is_null(row) ? kHashOfNull : hash(values.get<T>(row));
}

}  // namespace

void hash_values(const Column& column, const Array& values, std::span<uint64_t> hashes) {
  const auto as_it_is = [](uint64_t bits) { return bits; };
  const auto decimal = [&](Int128 unscaled) { return hash_decimal(unscaled, column.scale); };
  // Sqoop's types keep decimals as strings.
  const bool was_decimal = column.jdbc == JdbcType::kDecimal || column.jdbc == JdbcType::kNumeric;
  if (column.kind == Kind::kNumberText || (column.kind == Kind::kString && was_decimal)) {
    hash_each<std::string_view>(values, hashes, [](std::string_view text) { return hash_number(text); });
  } else if (column.holds_bytes()) {
    hash_each<std::string_view>(values, hashes, [](std::string_view bytes) { return hash_bytes(bytes); });
  } else if (column.kind == Kind::kDecimal) {
    column.is_narrow_decimal() ? hash_each<int64_t>(values, hashes, decimal)
                               : hash_each<Int128>(values, hashes, decimal);
  } else if (column.kind == Kind::kFloat) {
    hash_each<float>(values, hashes, hash_real);
  } else if (column.kind == Kind::kDouble) {
    hash_each<double>(values, hashes, hash_real);
  } else if (column.kind == Kind::kBoolean) {
    hash_each<bool>(values, hashes, as_it_is);
  } else {
    value_width(column) == 4 ? hash_each<uint32_t>(values, hashes, as_it_is)
                             : hash_each<uint64_t>(values, hashes, as_it_is);
  }
}

}  // namespace ladle
