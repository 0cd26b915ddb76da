#include "format/orc/statistics.h"

#include "types/calendar.h"
#include "types/print.h"

namespace ladle::orc_format {
namespace {

// As Java's writer has it.
constexpr size_t kLongestText = 1024;

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

std::string_view text_below(std::string_view text) {
  size_t end = std::min(text.size(), kLongestText);
  while (end > 0 && end < text.size() && continues_character(text[end])) --end;
  return text.substr(0, end);
}

// A long text is cut after the last character that can be replaced by the next.
std::string text_above(std::string_view text) {
  if (text.size() <= kLongestText) return std::string(text);
  for (size_t end = kLongestText; end > 0; --end) {
    const char last = text[end - 1];
    if (!continues_character(text[end]) && last != '\x7F' && last != '\xBF')
      return std::string(text.substr(0, end - 1)) + static_cast<char>(last + 1);
  }
  std::string greatest;
  while (greatest.size() <= kLongestText) greatest += "\U0010FFFF";
  return greatest;
}

std::string decimal_text(Int128 unscaled, int scale) {
  std::array<char, kLongestPrinted + kPadding> text{};
  return {text.data(), print_decimal(text.data(), unscaled, scale)};
}

}  // namespace

Message describe_booleans(const Statistics<bool>& statistics) {
  return statistics.common().message(5, Message().numbers(1, {static_cast<uint64_t>(statistics.sum)}));
}

Message describe_integers(const Statistics<int64_t>& statistics, bool are_dates) {
  Message typed;
  if (statistics.count > 0) typed.number(1, zigzag(statistics.bounds.min())).number(2, zigzag(statistics.bounds.max()));
  return statistics.common().message(are_dates ? 7 : 2, typed);
}

// Java puts NaN above all numbers. Newer readers see it in the sum, and then go by no bounds.
Message describe_reals(const Statistics<double>& statistics) {
  const Bounds<double>& bounds = statistics.bounds;
  Message typed;
  if (statistics.count > 0)
    typed.real(1, bounds.is_empty() ? NAN : bounds.min()).real(2, bounds.has_nan() ? NAN : bounds.max());
  return statistics.common().message(3, typed.real(3, statistics.sum));
}

Message describe_decimals(const Statistics<Int128>& statistics, int scale) {
  Message typed;
  if (statistics.count > 0)
    typed.text(1, decimal_text(statistics.bounds.min(), scale)).text(2, decimal_text(statistics.bounds.max(), scale));
  return statistics.common().message(6, typed);
}

// Older readers know only milliseconds.
Message describe_timestamps(const Statistics<int64_t>& statistics) {
  Message typed;
  if (statistics.count > 0) {
    typed.number(3, zigzag(floor_div(statistics.bounds.min(), 1000)))
        .number(4, zigzag(-floor_div(-statistics.bounds.max(), 1000)));
  }
  return statistics.common().message(9, typed);
}

Message describe_bytes(const Statistics<std::string_view>& statistics, bool is_text) {
  Message typed;
  if (!is_text) return statistics.common().message(8, typed.number(1, zigzag(statistics.sum)));
  if (statistics.count > 0)
    typed.text(1, text_below(statistics.bounds.min())).text(2, text_above(statistics.bounds.max()));
  return statistics.common().message(4, typed.number(3, zigzag(statistics.sum)));
}

}  // namespace ladle::orc_format
