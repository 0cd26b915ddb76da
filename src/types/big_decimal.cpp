#include "types/big_decimal.h"

#include <algorithm>

#include "types/print.h"

namespace ladle {
namespace {

// BigDecimal writes an exponent for a number with this many zeros after its point.
constexpr std::string_view kTinyDecimal = "0.000000";

char* put_like_big_decimal(char* to, std::string_view plain) {
  const std::string_view magnitude = plain.substr(plain.starts_with('-') ? 1 : 0);
  if (magnitude.size() <= kTinyDecimal.size() || !magnitude.starts_with(kTinyDecimal)) [[likely]]
    return put_padded(to, plain);
  const size_t first = std::min(magnitude.find_first_not_of("0."), magnitude.size() - 1);
  if (plain.starts_with('-')) *to++ = '-';
  *to++ = magnitude[first];
  if (first + 1 < magnitude.size()) to = put(put(to, "."), magnitude.substr(first + 1));
  return print_unsigned(put(to, "E-"), first - 1);
}

}  // namespace

Array spell_like_big_decimal(const Array& plain, ColumnLosses /*losses*/) {
  static const Column column{.name = "decimal"};
  return map_bytes(
      column, plain, plain.all_bytes().size(), [&](int64_t row) { return plain.bytes(row).size(); },
      [&](int64_t row, char* to) { return put_like_big_decimal(to, plain.bytes(row)); });
}

}  // namespace ladle
