#include "core/java_text.h"

#include <algorithm>

namespace ladle {
namespace {

constexpr std::string_view kEscapeLetters = "tnrb\"'\\f";
constexpr std::string_view kEscapeMeanings = "\t\n\r\b\"'\\\f";

// In a properties file, a backslash before any other character stands for that character.
std::string unescape_property(std::string_view text) {
  std::string value;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c != '\\') {
      value += c;
    } else if (!text.empty() && !(std::string_view("tnrfu").contains(text.front()) && take_java_escape(text, value))) {
      value += text.front();
      text.remove_prefix(1);
    }
  }
  return value;
}

}  // namespace

std::optional<char> simple_java_escape(char letter) {
  const size_t at = kEscapeLetters.find(letter);
  return at == std::string_view::npos ? std::nullopt : std::optional(kEscapeMeanings[at]);
}

bool take_java_escape(std::string_view& text, std::string& to) {
  if (text.empty()) return false;
  if (const auto meaning = simple_java_escape(text.front())) {
    to += *meaning;
    text.remove_prefix(1);
    return true;
  }
  const bool unicode = text.starts_with('u');
  const size_t octal_digits =
      std::min({text.find_first_not_of("01234567"), text.size(), size_t{text.front() <= '3' ? 3U : 2U}});
  const std::string_view digits = unicode ? text.substr(1, 4) : text.substr(0, octal_digits);
  const auto code = parse_integer<uint16_t>(digits, unicode ? 16 : 8);
  if (!code || (unicode && digits.size() < 4)) return false;
  append_utf8(to, *code);
  text.remove_prefix(digits.size() + (unicode ? 1 : 0));
  return true;
}

Properties parse_java_properties(std::string_view contents) {
  Properties properties;
  std::string entry;
  const std::string lines = replace_all(replace_all(without_bom(contents), "\r\n", "\n"), "\r", "\n");
  for (const std::string& physical : split(lines + "\n", '\n')) {
    const std::string_view line = trim(physical);
    if (entry.empty() && (line.empty() || line.starts_with('#') || line.starts_with('!'))) continue;
    entry += line;
    if ((entry.size() - (entry.find_last_not_of('\\') + 1)) % 2 == 1) {
      entry.pop_back();
      continue;
    }
    const size_t key_end = std::min(entry.find_first_of("=: \t"), entry.size());
    std::string_view value = trim(std::string_view(entry).substr(key_end));
    if (value.starts_with('=') || value.starts_with(':')) value = trim(value.substr(1));
    properties.set(entry.substr(0, key_end), unescape_property(value));
    entry.clear();
  }
  return properties;
}

std::string_view without_bom(std::string_view contents) {
  return contents.substr(contents.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace ladle
