#include "cli/options_file.h"

#include <algorithm>
#include <iostream>

#include "core/error.h"
#include "option/values.h"
#include "storage/local.h"
#include "types/utf8.h"

namespace ladle::cli {
namespace {

// Nothing if a quote opens the word and none closes it. A quote that only ends it belongs to SQL such as a = 'x'.
std::optional<std::string> unquoted(const std::string& word) {
  for (const char quote : {'"', '\''}) {
    if (word.size() >= 2 && word.starts_with(quote) && word.ends_with(quote)) return word.substr(1, word.size() - 2);
    if ((word.starts_with(quote) || word.ends_with(quote)) && std::ranges::count(word, quote) % 2 == 1)
      return std::nullopt;
  }
  return word;
}

}  // namespace

std::vector<std::string> parse_options_file(std::string_view contents, const std::string& path) {
  if (!is_utf8(contents) || contents.contains('\0'))
    fail(ErrorKind::kUsage, "The options file '{}' is not UTF-8 text.", path);
  std::vector<std::string> words;
  std::string word;
  int number = 0;
  const auto fail_because = [&](std::string_view reason) {
    fail(ErrorKind::kUsage, "Malformed option in options file({} at line {}): {}.", path, number, reason);
  };
  for (const std::string& text :
       split(replace_all(replace_all(without_bom(contents), "\r\n", "\n"), "\r", "\n"), '\n')) {
    ++number;
    const std::string_view line = trim(text);
    if (line.empty() || line.starts_with('#')) continue;
    word += line;
    if (line.ends_with('\\')) {
      word.pop_back();
      continue;
    }
    if (const auto plain = unquoted(std::exchange(word, ""))) {
      words.push_back(*plain);
    } else {
      fail_because("a quote is not matched");
    }
  }
  if (!word.empty()) fail_because("the last line ends in a backslash");
  return words;
}

std::vector<std::string> expand_options_files(const std::vector<std::string>& words) {
  std::vector<std::string> expanded;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word != "--options-file") {
      expanded.push_back(*word);
      continue;
    }
    if (++word == words.end()) fail(ErrorKind::kUsage, "Missing argument for option: options-file");
    expanded.append_range(parse_options_file(read_local_file(*word), *word));
  }
  return expanded;
}

std::vector<std::string> words_on_standard_input() {
  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace ladle::cli
