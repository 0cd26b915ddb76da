#include "shell/words.h"

namespace ladle::shell {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kEscapeLetters = "\\$\"' nrt";
constexpr std::string_view kEscapedBytes = "\\$\"' \n\r\t";

// Sqoop would have evaluated it, so taking it as text would silently store something else.
bool starts_expression(std::string_view text) { return text.starts_with("${") && !text.starts_with("${CONDITIONS}"); }

Word read_word(std::string_view line, size_t at, bool first) {
  Word word{.begin = at};
  char quote = 0;
  for (; at < line.size() && (quote != 0 || !kBlanks.contains(line[at])); ++at) {
    const char c = line[at];
    const size_t escape =
        c == '\\' && !first && at + 1 < line.size() ? kEscapeLetters.find(line[at + 1]) : std::string_view::npos;
    if (escape != std::string_view::npos) {
      word.text += kEscapedBytes[escape];
      ++at;
    } else if (quote != 0 && c == quote) {
      quote = 0;
      if (at + 1 < line.size() && !kBlanks.contains(line[at + 1]))
        word.fault = R"(A closing quote must end its word. Write a quote inside one as \' or \".)";
    } else if (quote == 0 && (c == '"' || c == '\'') &&
               (at == word.begin || (word.text.starts_with('-') && word.text.find('=') == word.text.size() - 1))) {
      quote = c;
      word.quoted = at == word.begin;
    } else {
      if (starts_expression(line.substr(at)))
        word.fault = "The shell evaluates no Groovy expressions. Write \\${ if those characters are meant.";
      word.text += c;
    }
  }
  if (quote != 0) word.fault = "A quote is not closed.";
  word.end = at;
  return word;
}

}  // namespace

std::vector<Word> split_words(std::string_view line) {
  std::vector<Word> words;
  for (size_t at = line.find_first_not_of(kBlanks); at != std::string_view::npos;
       at = line.find_first_not_of(kBlanks, words.back().end)) {
    words.push_back(read_word(line, at, words.empty()));
  }
  return words;
}

std::string quote_word(std::string_view text) {
  if (!text.empty() && !text.starts_with('-') && text.find_first_of(kEscapedBytes) == std::string_view::npos)
    return std::string(text);
  std::string word = "\"";
  for (const char c : text) {
    if (const size_t escape = kEscapedBytes.find(c); escape != std::string_view::npos && c != ' ' && c != '\'') {
      word += {'\\', kEscapeLetters[escape]};
    } else {
      word += c;
    }
  }
  return word + '"';
}

}  // namespace ladle::shell
