#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ladle::shell {

struct Word {
  /// Without its quotes and escapes.
  std::string text;
  /// Where it lies in the line.
  size_t begin = 0;
  size_t end = 0;
  /// It starts with a quote, and so is no option.
  bool quoted = false;
  /// Why it cannot be used, if so. It never quotes the word, which may be a password.
  std::string_view fault;
};

/// Splits any line at its blanks. A quote counts at the start of a word or of an option's value after '='. Escapes are
/// those of Groovy, which read Sqoop's lines, in every word but the first, where a backslash starts an alias.
std::vector<Word> split_words(std::string_view line);

/// The word that `split_words` reads back as `text`, unless that is the first.
std::string quote_word(std::string_view text);

}  // namespace ladle::shell
