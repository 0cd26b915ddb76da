#include "format/text/spelling.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/strings.h"
#include "types/parse.h"

namespace ladle::text {
namespace {

constexpr Misfit kMisspelt{.loss = Loss::kInvalid, .problem = "is not written as the options say"};
constexpr size_t kLongestValueShown = 40;
// More than the fields of a date and time can add to a value's length.
constexpr size_t kIsoBytes = 32;

// `respell` writes a value and returns its end, or null.
template <class Respell>
Converter respeller(const Column& column, std::string complaint, Respell respell) {
  return [text = column.as(Kind::kString), complaint = std::move(complaint), respell](const Array& in,
                                                                                      ColumnLosses losses) {
    const auto longest = [&](int64_t row) { return in.bytes(row).size() + kIsoBytes; };
    return map_bytes(text, in, in.all_bytes().size(), longest, [&](int64_t row, char* to) {
      char* end = respell(trim(in.bytes(row)), to);
      if (end == nullptr) {
        losses.log->report(losses.column, row, kMisspelt,
                           fmt::format("'{:.{}}' {}", in.bytes(row), kLongestValueShown, complaint));
      }
      return end;
    });
  };
}

std::string_view take_digits(std::string_view& text, size_t most) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text.substr(0, most), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, std::string_view word) {
  const bool found = equal_ignoring_case(text.substr(0, word.size()), word);
  if (found) text.remove_prefix(word.size());
  return found;
}

char* respell_number(std::string_view text, char mark, char* to) {
  const std::string_view other = mark == ',' ? "." : ",";
  const std::array<std::string_view, 6> separators = {other, " ", "'", "\u00A0", "\u202F", "\u2019"};
  if (text.starts_with('-')) *to++ = '-';
  if (!take(text, "-")) take(text, "+");
  const std::string_view first = take_digits(text, text.size());
  to = put(to, first);
  const bool may_group = !first.empty() && first.size() <= 3 && first.front() != '0';
  while (may_group && std::ranges::any_of(separators, [&](std::string_view one) { return take(text, one); })) {
    const std::string_view group = take_digits(text, text.size());
    if (group.size() != 3) return nullptr;
    to = put(to, group);
  }
  if (text.contains(other)) return nullptr;
  return std::ranges::replace_copy(text, to, mark, '.').out;
}

class DatePattern {
 public:
  explicit DatePattern(const std::string& pattern) {
    bool quoted = false;
    for (const char c : pattern) {
      const bool is_letter = !quoted && std::isalpha(static_cast<unsigned char>(c)) != 0 && c != 'T';
      if (c == '\'') {
        quoted = !quoted;
      } else if (is_letter && !parts_.empty() && parts_.back().letter == c && parts_.back().count > 0) {
        ++parts_.back().count;
      } else {
        parts_.push_back({.letter = c, .count = is_letter ? 1U : 0U});
      }
    }
    const auto is_known = [](const Part& part) { return part.count == 0 || kLetters.contains(part.letter); };
    if (!std::ranges::all_of(parts_, is_known) || !has('y') || !has('M') || !has('d') || has('h') != has('a')) {
      fail(ErrorKind::kUsage,
           "--input-date-format takes a pattern such as dd/MM/yyyy or 'M/d/yy h:mm a', not '{}'. It needs y, M and d, "
           "and may have H, m, s, S, and h with a.",
           pattern);
    }
  }

  char* respell(std::string_view text, char* to) const {
    Fields fields;
    std::string_view rest = text;
    const auto stop = std::ranges::find_if_not(parts_, [&](const Part& part) { return scan(part, rest, fields); });
    // A value may end before the pattern's time, or its seconds, and may go on with a time where the pattern has none.
    const bool only_time_left = std::all_of(stop, parts_.end(), [&](const Part& part) {
      return part.count == 0 || std::string_view(fields.has_time ? "sS" : "HhmsSa").contains(part.letter);
    });
    if (stop != parts_.end() && (!rest.empty() || stop->count > 0 || !only_time_left))
      return parse_timestamp(text) ? put(to, text) : nullptr;
    char* end = fmt::format_to(to, "{:04}-{:02}-{:02}", fields.year, fields.month, fields.day);
    if (fields.has_time) {
      end = fmt::format_to(end, " {:02}:{:02}:{:02}{}{}", fields.hour + (fields.afternoon ? 12 : 0), fields.minute,
                           fields.second, fields.fraction.empty() ? "" : ".", fields.fraction);
    }
    end = put(end, rest);
    return parse_timestamp({to, end}) ? end : nullptr;
  }

 private:
  static constexpr std::string_view kLetters = "yMdHhmsSa";
  static constexpr std::array<std::string_view, 12> kMonths = {"january",   "february", "march",    "april",
                                                               "may",       "june",     "july",     "august",
                                                               "september", "october",  "november", "december"};
  // As in POSIX, 69 is 1969 and 68 is 2068.
  static constexpr int kFirstOldYear = 69;

  struct Part {
    char letter;
    /// 0 for a character that stands for itself.
    size_t count;
  };
  struct Fields {
    int year = 0;
    int month = 0;
    int day = 0;
    int hour = 0;
    int minute = 0;
    int second = 0;
    std::string_view fraction;
    bool afternoon = false;
    bool has_time = false;
  };

  bool has(char letter) const {
    return std::ranges::any_of(parts_, [letter](const Part& part) { return part.letter == letter && part.count > 0; });
  }

  static bool scan_number(std::string_view& text, size_t fewest, size_t most, int& value) {
    const std::string_view digits = take_digits(text, most);
    value = parse_integer<int>(digits).value_or(0);
    return digits.size() >= fewest;
  }

  static bool scan_month_name(std::string_view& text, int& month) {
    const auto named = [&](std::string_view name) { return take(text, name) || take(text, name.substr(0, 3)); };
    month = static_cast<int>(std::ranges::find_if(kMonths, named) - kMonths.begin()) + 1;
    return month <= std::ssize(kMonths);
  }

  static bool scan(const Part& part, std::string_view& text, Fields& fields) {
    if (part.count == 0) return take(text, {&part.letter, 1});
    fields.has_time = fields.has_time || part.letter == 'H' || part.letter == 'h';
    switch (part.letter) {
      case 'y':
        if (part.count != 2) return scan_number(text, 4, 4, fields.year);
        if (!scan_number(text, 2, 2, fields.year)) return false;
        fields.year += fields.year < kFirstOldYear ? 2000 : 1900;
        return true;
      case 'M': return part.count > 2 ? scan_month_name(text, fields.month) : scan_number(text, 1, 2, fields.month);
      case 'd': return scan_number(text, 1, 2, fields.day);
      case 'H': return scan_number(text, 1, 2, fields.hour);
      case 'h':
        if (!scan_number(text, 1, 2, fields.hour) || fields.hour < 1 || fields.hour > 12) return false;
        fields.hour %= 12;
        return true;
      case 'm': return scan_number(text, 2, 2, fields.minute);
      case 's': return scan_number(text, 2, 2, fields.second);
      case 'S': fields.fraction = take_digits(text, text.size()); return !fields.fraction.empty();
      default: fields.afternoon = take(text, "pm"); return fields.afternoon || take(text, "am");
    }
  }

  std::vector<Part> parts_;
};

}  // namespace

Converter number_respeller(const Column& column, char mark) {
  return respeller(column, fmt::format("is not a number with '{}' as its --input-decimal-mark.", mark),
                   [mark](std::string_view text, char* to) { return respell_number(text, mark, to); });
}

Converter date_respeller(const Column& column, const std::string& pattern) {
  return respeller(
      column, fmt::format("is not a date in the --input-date-format '{}'.", pattern),
      [layout = DatePattern(pattern)](std::string_view text, char* to) { return layout.respell(text, to); });
}

Converter plain_date_respeller(const Column& column) {
  static const std::array patterns = {"yyyy/M/d",    "yyyy.M.d",   "d MMM yyyy", "d-MMM-yyyy", "d/MMM/yyyy",
                                      "MMM d, yyyy", "MMM d yyyy", "yyyy-MMM-d", "yyyyMMdd"};
  static const std::vector<DatePattern> layouts(patterns.begin(), patterns.end());
  const auto is_iso = [](std::string_view text) { return text.size() < 8 || (text[4] == '-' && is_digit(text[5])); };
  const Converter respell = respeller(column, "", [is_iso](std::string_view text, char* to) {
    for (const DatePattern& layout : is_iso(text) ? std::span<const DatePattern>() : layouts) {
      if (char* end = layout.respell(text, to)) return end;
    }
    return put(to, text);
  });
  return [is_iso, respell](const Array& in, ColumnLosses losses) {
    for (int64_t row = 0; row < in.size(); ++row) {
      if (!is_iso(in.bytes(row))) return respell(in, losses);
    }
    return in;
  };
}

}  // namespace ladle::text
