#include "option/values.h"

#include <algorithm>
#include <optional>

#include "core/characters.h"
#include "core/error.h"
#include "core/log.h"

namespace ladle {

std::string parse_delimiter(std::string_view text, std::string_view option) {
  if (text.empty()) fail(ErrorKind::kUsage, "Character argument expected. --{} was given nothing.", option);
  if (!text.starts_with('\\') || text.size() == 1) {
    size_t size = 1;
    while (size < std::min<size_t>(text.size(), 4) && continues_character(text[size])) ++size;
    if (size < text.size())
      log::warning(
          fmt::format("--{} takes one character, so only '{}' of '{}' is used.", option, text.substr(0, size), text));
    return std::string(text.substr(0, size));
  }
  if (const auto meaning = text.size() == 2 && text[1] != 'f' ? simple_java_escape(text[1]) : std::nullopt)
    return {*meaning};
  const bool hex = text.starts_with("\\0x") || text.starts_with("\\0X");
  const auto code = text[1] == '0' ? parse_integer<uint16_t>(text.substr(hex ? 3 : 1), hex ? 16 : 8) : std::nullopt;
  if (!code || (*code >= 0xD800 && *code < 0xE000)) {
    fail(
        ErrorKind::kUsage,
        R"(Cannot understand character argument: {} (for --{}). Write the character itself, \t, \n, \r, octal as \0177 or hex as \0x7f.)",
        text, option);
  }
  std::string character;
  append_utf8(character, *code);
  return character;
}

std::string parse_java_literal(std::string_view text, std::string_view option) {
  std::string value;
  for (std::string_view rest = text; !rest.empty();) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == '"' || (c == '\\' && !take_java_escape(rest, value))) {
      fail(ErrorKind::kUsage,
           R"(--{} is read as a Java string, which '{}' is not. Write '\\N' for \N, and \" for a quote.)", option,
           text);
    }
    if (c != '\\') value += c;
  }
  return value;
}

std::vector<std::pair<std::string, std::string>> parse_mapping(std::string_view text, std::string_view option) {
  std::vector<std::string> items;
  for (const std::string& piece : split(text, ',')) {
    if (!items.empty() && std::ranges::count(items.back(), '(') > std::ranges::count(items.back(), ')')) {
      items.back() += "," + piece;
    } else if (!piece.empty()) {
      items.push_back(piece);
    }
  }
  std::vector<std::pair<std::string, std::string>> mapping;
  for (const std::string& item : items) {
    const std::vector<std::string> sides = split(item, '=');
    if (sides.size() != 2 || sides[1].empty())
      fail(ErrorKind::kUsage, "Malformed mapping. --{} takes COLUMN=TYPE, not '{}'.", option, item);
    mapping.emplace_back(form_decode(sides[0]), form_decode(sides[1]));
  }
  return mapping;
}

std::vector<std::string> parse_list(std::string_view text) {
  std::vector<std::string> items = split(text, ',');
  for (std::string& item : items) item = std::string(trim(item));
  while (!items.empty() && items.back().empty()) items.pop_back();
  return items;
}

}  // namespace ladle
