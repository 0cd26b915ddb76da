#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shell/syntax.h"

/// The shell's lines as text. Nothing here touches a server, a file or a terminal.
namespace ladle::shell {

struct Statement {
  /// Empty for a blank line or a comment.
  std::string verb;
  /// After `help`, its topic.
  std::string noun;
  /// By their keys. A flag has an empty value, and a choice is spelled as it is declared.
  std::map<std::string, std::string, std::less<>> options;
  /// The name to save a link or job under.
  std::optional<std::string> new_name;
  /// Such as "link-linkConfig-username". A boolean input needs no value.
  std::map<std::string, std::optional<std::string>> inputs;

  bool has(std::string_view key) const { return options.contains(key); }
  /// "" if the option is absent.
  std::string value(std::string_view key) const { return has(key) ? options.find(key)->second : ""; }
};

/// Throws a usage Error, which quotes no option's value.
Statement parse_command(std::string_view line);

/// Any line, valid or not, with its secrets masked. One that has none comes back unchanged.
std::string masked_line(std::string_view line);
/// The same for an answer in a form.
std::string masked_answer(const std::string& answer);
/// "KEY = VALUE", as a map's entry may be shown.
std::string masked_entry(const std::string& key, const std::string& value);

/// What only the server knows.
struct Vocabulary {
  std::function<std::vector<std::string>(Entity)> names;
  /// The input options, with their dashes, of a command that has a form.
  std::function<std::vector<std::string>(const Statement&)> inputs;
};

struct Completions {
  /// Where the word that they replace starts.
  size_t begin = 0;
  /// Sorted, and quoted where they need it.
  std::vector<std::string> words;
};

/// For the word that `line` ends in.
Completions completions(std::string_view line, const Vocabulary& vocabulary);

}  // namespace ladle::shell
