#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The commands of Sqoop 1.99.6 and 1.99.7 together. Parsing, completion and help all come from this declaration.
namespace ladle::shell {

/// What an option's value names on the server.
enum class Entity : uint8_t { kNone, kConnector, kLink, kJob };

struct OptionSyntax {
  /// The ways to write it, without dashes. The first is its key in a parsed command.
  std::vector<std::string_view> names;
  /// What stands for its value in the help, or the choices between bars. Empty for a flag.
  std::string_view value;
  Entity entity = Entity::kNone;
  bool required = false;
};

struct Syntax {
  std::string_view verb;
  /// Empty for a command of one word.
  std::string_view noun;
  std::string_view summary;
  std::vector<OptionSyntax> options;
  /// It also takes --name for what it saves, and an option for each input of the form.
  bool has_form = false;
};

std::span<const Syntax> all_syntax();

/// The verb that a line's first word stands for, or "" if none.
std::string_view verb_of(std::string_view word);
std::vector<std::string> all_verbs();
std::vector<std::string> nouns_of(std::string_view verb);
/// Null if there is no such command.
const Syntax* find_syntax(std::string_view verb, std::string_view noun);
/// Null if the command has no option of that name, which has no dashes.
const OptionSyntax* find_option(const Syntax& syntax, std::string_view name);
/// "-x" or "--name".
std::string dashed(std::string_view name);

/// The list of commands or, given a verb, its forms. Throws a usage Error if that is none.
std::string help_text(std::string_view topic);

}  // namespace ladle::shell
