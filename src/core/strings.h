#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ladle {

inline constexpr std::string_view kByteOrderMark = "\uFEFF";

/// Case functions fold ASCII only, as SQL keywords and option names need.
std::string lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
/// As Java's Boolean.parseBoolean, by which Hadoop and Hive read their settings.
inline bool is_java_true(std::string_view text) { return equal_ignoring_case(text, "true"); }

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view text);
/// Empty text has no parts; otherwise empty parts are kept.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Undoes %XX. A '%' that starts no such escape stays.
std::string percent_decode(std::string_view text);
/// As Java's URLDecoder: a '+' also stands for a space.
inline std::string form_decode(std::string_view text) { return percent_decode(replace_all(text, "+", " ")); }
void append_utf8(std::string& text, char32_t code_point);

/// The whole of `text` as a number, or nothing.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

/// The numbers in the brackets of a type such as DECIMAL(10, 2). Any that is no number is 0.
std::vector<int> declared_sizes(std::string_view sql_type);

/// 1234567 as "1,234,567".
std::string with_commas(int64_t number);

/// " Did you mean 'x'?" for the candidate nearest to `word`, or "" when none is near.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

}  // namespace ladle
