#include "format/json_values.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>

#include "core/strings.h"

namespace ladle {
namespace {

// Quotes, a zone's letter, and Base64's last group.
constexpr size_t kJsonOverhead = 8;
constexpr size_t kLongestEscape = 6;

constexpr bool needs_escape(unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; }

size_t json_string_size(std::string_view text) {
  return text.size() + (std::ranges::count_if(text, needs_escape) * kLongestEscape) + kJsonOverhead;
}

char* put_json_string(char* to, std::string_view text) {
  *to++ = '"';
  for (const char c : text) {
    if (!needs_escape(c)) [[likely]] {
      *to++ = c;
    } else if (const size_t at = std::string_view("\"\\\n\r\t").find(c); at != std::string_view::npos) {
      *to++ = '\\';
      *to++ = "\"\\nrt"[at];
    } else {
      to = fmt::format_to(to, "\\u{:04x}", static_cast<int>(c));
    }
  }
  return put(to, "\"");
}

char* put_base64(char* to, std::string_view bytes) {
  *to++ = '"';
  return put(to + simdutf::binary_to_base64(bytes.begin(), bytes.size(), to), "\"");
}

// JSON has no NaN or infinity, and no number that starts with a point or a needless zero.
char* put_json_number(char* to, std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool is_number = !digits.empty() && is_digit(digits.front()) && is_digit(digits.back()) &&
                         (digits.size() == 1 || digits[0] != '0' || !is_digit(digits[1]));
  return is_number ? put_padded(to, text) : put_json_string(to, text);
}

// Infinities and years BC stay as the database writes them.
char* put_iso_timestamp(char* to, std::string_view text, std::string_view zone) {
  if (!is_digit(text.back())) return put_json_string(to, text);
  if (text.ends_with(".0")) text.remove_suffix(2);
  *to++ = '"';
  return put(put(std::ranges::replace_copy(text, to, ' ', 'T').out, zone), "\"");
}

template <class Longest, class Put>
Converter json_speller(Converter print, Longest longest, Put spell) {
  return [print = std::move(print), longest, spell](const Array& values, ColumnLosses losses) {
    static const Column column{.name = "json"};
    const Array in = print ? print(values, losses) : values;
    return map_bytes(
        column, in, in.all_bytes().size() + (3 * in.size()), [&](int64_t row) { return longest(in.bytes(row)); },
        [&](int64_t row, char* to) { return spell(to, in.bytes(row)); });
  };
}

}  // namespace

Converter make_json_speller(const Column& offered, const Column& stored) {
  Converter print = make_printer(stored, Zone());
  const auto longest = [](std::string_view text) { return json_string_size(text); };
  switch (offered.kind) {
    case Kind::kBoolean:
    case Kind::kInt32:
    case Kind::kInt64:
    case Kind::kUInt64:
    case Kind::kEpochMillis: return print;
    case Kind::kFloat:
    case Kind::kDouble:
    case Kind::kDecimal:
    case Kind::kNumberText: return json_speller(std::move(print), longest, put_json_number);
    case Kind::kTimestamp:
    case Kind::kInstant:
      return json_speller(std::move(print), longest,
                          [zone = offered.kind == Kind::kInstant ? "Z" : ""](char* to, std::string_view text) {
                            return put_iso_timestamp(to, text, zone);
                          });
    case Kind::kBinary:
      return json_speller(
          {}, [](std::string_view bytes) { return (bytes.size() / 3 * 4) + kJsonOverhead; }, put_base64);
    default: return json_speller(std::move(print), longest, put_json_string);
  }
}

std::string json_string(std::string_view text) {
  std::string quoted(json_string_size(text), '\0');
  quoted.resize(put_json_string(quoted.data(), text) - quoted.data());
  return quoted;
}

}  // namespace ladle
