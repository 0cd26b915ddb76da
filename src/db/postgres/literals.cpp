#include "db/postgres/literals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/strings.h"
#include "types/calendar.h"
#include "types/parse.h"

namespace ladle::db::postgres {
namespace {

constexpr Misfit kCut{.loss = Loss::kPrecision, .problem = "would be cut or rounded", .as_in_sqoop = true};
constexpr Misfit kUnknownInterval{.loss = Loss::kInvalid, .problem = "is not an interval such as '1 day 02:00:00'"};
constexpr Misfit kUnknownTime{.loss = Loss::kInvalid, .problem = "is not a time such as '13:05:09+02'"};

// A part ends at any of `marks` that is not quoted or escaped. A record's parts are numbered by its commas.
void split_literal(std::string_view text, std::string_view marks, bool is_array, const TakePart& take) {
  std::string part;
  size_t commas = 0;
  bool in_quotes = false;
  bool was_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool is_doubled = !is_array && in_quotes && text.substr(at).starts_with("\"\"");
    if ((c == '\\' && at + 1 < text.size()) || is_doubled) {
      part += text[++at];
    } else if (c == '"') {
      in_quotes = !in_quotes;
      was_quoted = true;
    } else if (in_quotes || !marks.contains(c)) {
      if (in_quotes || !is_array || c != ' ' || (!was_quoted && !part.empty())) part += c;
    } else {
      const std::string_view value = is_array && !was_quoted ? trim(part) : part;
      if (was_quoted || (!trim(value).empty() && !(is_array && equal_ignoring_case(value, "null"))))
        take(commas, value);
      commas += c == ',' ? 1 : 0;
      part.clear();
      was_quoted = false;
    }
  }
}

/// An interval is three separate counts, and nothing carries over from one to the one before.
enum Count : uint8_t { kMonths, kDays, kMicros };

struct Unit {
  std::string_view names;
  Count count;
  long double size;
  /// Its place among the fields that a modifier keeps, or 0.
  int bit = 0;
};

// Those that can be a modifier's last field come first, from the finest.
constexpr auto kUnits = std::to_array<Unit>({
    {" s sec secs second seconds ", kMicros, 1e6, 12},
    {" m min mins minute minutes ", kMicros, 60e6, 11},
    {" h hr hrs hour hours ", kMicros, 3600e6, 10},
    {" d day days ", kDays, 1, 3},
    {" mon mons month months ", kMonths, 1, 1},
    {" y yr yrs year years ", kMonths, 12, 2},
    {" us usec usecs microsecond microseconds ", kMicros, 1},
    {" ms msec msecs millisecond milliseconds ", kMicros, 1000},
    {" w week weeks ", kDays, 7},
    {" decade decades ", kMonths, 120},
    {" century centuries ", kMonths, 1200},
    {" millennium millennia ", kMonths, 12'000},
});

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

class IntervalReader {
 public:
  /// What a lone number or '1:30' means follows the modifier's fields, but only in some of the ways of loading.
  explicit IntervalReader(bool needs_units) : needs_units_(needs_units) {}

  bool read(std::string_view text) {
    const bool is_iso = text.starts_with('p');
    bool in_time = !is_iso;
    while (true) {
      in_time = take_while(text, is_iso ? "pt" : " @,").contains('t') || in_time;
      if (text.empty() || text == "ago") return true;
      const std::string_view number = take_while(text, "+-0123456789.:");
      take_while(text, " ");
      std::string_view name = is_iso ? text.substr(0, 1) : take_while(text, "abcdefghijklmnopqrstuvwxyz");
      if (is_iso) text.remove_prefix(name.size());
      if (name == "m" && !in_time) name = "mon";
      if (name == "ago") name = "";
      // As in '3 04:05:06'.
      if (name.empty() && !number.contains(':') && text.contains(':')) name = "d";
      if (!add(number, name)) return false;
    }
  }

  long double operator[](Count count) const { return counts_.at(count); }

 private:
  bool add(std::string_view number, std::string_view name) {
    if (number.starts_with('+')) number.remove_prefix(1);
    if (number.contains(':')) {
      if (needs_units_ && std::ranges::count(number, ':') == 1) return false;
      // Two parts with a fraction are minutes and seconds.
      const bool is_short = std::ranges::count(number, ':') == 1 && number.contains('.');
      const auto clock = parse_time(is_short ? "0:" + std::string(number.substr(number.starts_with('-') ? 1 : 0))
                                             : std::string(number));
      counts_[kMicros] += clock ? static_cast<long double>(clock->value) + (clock->exact ? 0 : 0.5L) : 0;
      return clock && name.empty();
    }
    if (const size_t dash = number.find('-', 1); dash != std::string_view::npos)
      return name.empty() && add(number.substr(0, dash), "y") && add(number.substr(dash + 1), "mon");
    const std::string word = " " + std::string(name) + " ";
    const auto* named = std::ranges::find_if(kUnits, [&](const Unit& unit) { return unit.names.contains(word); });
    if (!parse_numeral(number) || (name.empty() ? needs_units_ : named == kUnits.end())) return false;
    const Unit& unit = name.empty() ? kUnits.front() : *named;
    long double amount = std::strtold(std::string(number).c_str(), nullptr) * unit.size;
    // A month's fraction goes into days, and a day's into its time. That of a year is rounded to months.
    for (size_t count = unit.count; count < kMicros && (count != kMonths || unit.size == 1); ++count) {
      const long double whole = std::trunc(amount + std::copysign(1e-12L, amount));
      counts_.at(count) += whole;
      amount = (amount - whole) * (count == kMonths ? 30 : kMicrosPerDay);
    }
    counts_[unit.count == kMonths && unit.size > 1 ? kMonths : kMicros] += amount;
    return true;
  }

  bool needs_units_;
  std::array<long double, 3> counts_{};
};

bool is_multiple(long double amount, long double step) { return std::abs(std::remainder(amount, step)) < 1e-4L; }

long double micros_per_step(int32_t digits) { return std::pow(10.0L, 6 - std::clamp(digits, 0, 6)); }

}  // namespace

void split_array(std::string_view text, char delimiter, const TakePart& take) {
  // Its bounds may come first, as in [0:1]={1,2}.
  split_literal(text.substr(std::min(text.find('{'), text.size())), std::string{'{', '}', delimiter}, true,
                [&](size_t /*commas*/, std::string_view element) { take(0, element); });
}

void split_ranges(std::string_view text, const TakePart& take) {
  split_literal(text, "{}[](),", false, [&](size_t /*commas*/, std::string_view bound) { take(0, bound); });
}

void split_record(std::string_view text, const TakePart& take) { split_literal(text, "(),", false, take); }

std::optional<Misfit> check_interval(std::string_view text, int32_t modifier) {
  // The modifier has a bit for each field above the digits of a second.
  const int32_t fields = modifier >> 16;
  const Unit& last = *std::ranges::find_if(kUnits, [&](const Unit& unit) { return ((fields >> unit.bit) & 1) != 0; });
  const std::string lowered = lower(trim(text));
  constexpr int32_t kEveryField = 0x7FFF;
  IntervalReader interval((fields & kEveryField) != kEveryField);
  if (!interval.read(lowered)) {
    // The server takes other punctuation for white space, and would make seconds of '{1.5}'.
    const bool is_left_to_server =
        modifier < 0 && lowered.find_first_of("{}[]()\"'/\\_!#$%&*;<=>?^`|~") == std::string::npos;
    return is_left_to_server || lowered.ends_with("infinity") ? std::nullopt : std::optional(kUnknownInterval);
  }
  const long double step = &last == kUnits.data() ? micros_per_step(modifier & 0xFFFF) : last.size;
  for (const Count count : {kMonths, kDays, kMicros}) {
    const bool is_kept = count > last.count ? std::abs(interval[count]) < 1e-4L
                                            : is_multiple(interval[count], count == last.count ? step : 1);
    if (!is_kept) return kCut;
  }
  return std::nullopt;
}

std::optional<Misfit> check_time_with_zone(std::string_view text, int32_t modifier) {
  text = trim(text);
  if (parse_timestamp(text)) return kCut;
  const std::string_view digits = take_while(text, "0123456789:.");
  // The server would make 20:24 of '2024'.
  if (!digits.contains(':')) return kUnknownTime;
  const auto clock = parse_time(digits);
  const bool is_cut =
      clock && (!clock->exact || !is_multiple(static_cast<long double>(clock->value), micros_per_step(modifier & 7)));
  return is_cut ? std::optional(kCut) : std::nullopt;
}

}  // namespace ladle::db::postgres
