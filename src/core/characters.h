#pragma once

#include <algorithm>
#include <string_view>

/// Counts and cuts UTF-8 text by its characters.
namespace ladle {

constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

constexpr size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, [](char byte) { return continues_character(byte); });
}

/// At most `count` of them.
constexpr std::string_view first_characters(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  return {text.begin(),
          std::ranges::find_if(text, [&](char byte) { return !continues_character(byte) && count-- == 0; })};
}

/// The longest start of `text` that has at most so many bytes, and cuts no character.
constexpr std::string_view characters_within(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && continues_character(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

}  // namespace ladle
