#pragma once

#include <map>
#include <string>
#include <vector>

namespace ladle::store {

/// What a saved job runs: the words of a command line, parsed and not yet interpreted.
struct Command {
  using Values = std::map<std::string, std::string, std::less<>>;

  std::string tool;
  /// By their long names, without dashes. A flag has an empty value.
  Values options;
  Values properties;
  /// What followed --, and the words that were no options.
  std::vector<std::string> extra;
  std::vector<std::string> paths;
  /// It has Sqoop's defaults for types and zones, under whichever name it is run.
  bool as_sqoop = false;

  bool operator==(const Command&) const = default;
};

/// JSON in ASCII, which every later release must read. Throws a usage Error if a word is not UTF-8.
std::string to_text(const Command& command);
/// Throws a data Error if the text is damaged.
Command command_from_text(const std::string& text);

struct SecretsTaken {
  /// The command now has -P in place of its password.
  bool asks_for_password = false;
  /// Each as a phrase, such as "--to-password".
  std::vector<std::string> others;
};
SecretsTaken take_secrets_out(Command& command);

}  // namespace ladle::store
