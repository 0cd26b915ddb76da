#include "shell/grammar.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/secret_names.h"
#include "core/strings.h"
#include "shell/words.h"

namespace ladle::shell {
namespace {

/// A word that is written as an option. A long name may have one dash or two.
struct WrittenOption {
  std::string name;
  std::optional<std::string> value;
};

std::optional<WrittenOption> as_option(const Word& word) {
  if (word.quoted || !word.text.starts_with('-')) return std::nullopt;
  const std::string_view text = std::string_view(word.text).substr(word.text.starts_with("--") ? 2 : 1);
  const size_t equals = text.find('=');
  WrittenOption option{.name = std::string(text.substr(0, equals))};
  if (equals != std::string_view::npos) option.value = text.substr(equals + 1);
  return option;
}

bool names_input(std::string_view name) {
  return std::ranges::any_of(std::array{"link-", "from-", "to-", "driver-"},
                             [&](const char* part) { return name.starts_with(part); });
}

// Any other word may be a value, even if it starts with a dash.
bool is_known_option(const Word& word) {
  const auto option = as_option(word);
  return option && (word.text == "--" || names_input(option->name) ||
                    std::ranges::any_of(all_syntax(), [&](const Syntax& syntax) {
                      return find_option(syntax, option->name) != nullptr;
                    }));
}

class StatementParser {
 public:
  StatementParser(const Syntax& syntax, std::span<const Word> words)
      : syntax_(syntax),
        words_(words),
        statement_{.verb = std::string(syntax.verb), .noun = std::string(syntax.noun)} {}

  Statement parse() {
    while (!words_.empty()) read_option();
    return statement_;
  }

 private:
  const Word& take() {
    const Word& word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }

  void read_option() {
    const Word& word = take();
    if (word.text == "--" && !word.quoted) return;
    std::optional<WrittenOption> written = as_option(word);
    if (!written) {
      fail(ErrorKind::kUsage, "Unexpected word after {}. Put quotes around a value with blanks, and see 'help {}'.",
           previous_, syntax_.verb);
    }
    const OptionSyntax* option = find_option(syntax_, written->name);
    const bool renames = syntax_.has_form && (written->name == "name" || written->name == "n") &&
                         (option == nullptr || statement_.has("name"));
    const bool is_input = syntax_.has_form && names_input(written->name);
    if (option == nullptr && !renames && !is_input) {
      if (!word.text.starts_with("--") && read_joined(word.text)) return;
      refuse(written->name);
    }
    previous_ = dashed(written->name);
    const bool wants_value = option == nullptr || !option->value.empty();
    if (wants_value && !written->value && !words_.empty() && !is_known_option(words_.front()))
      written->value = take().text;
    if (is_input) {
      if (!statement_.inputs.emplace(written->name, written->value).second) refuse_repeat();
    } else if (wants_value != written->value.has_value()) {
      fail(ErrorKind::kUsage, "{} {} value.", previous_, wants_value ? "needs a" : "takes no");
    } else if (renames) {
      if (std::exchange(statement_.new_name, written->value)) refuse_repeat();
    } else {
      store(*option, written->value.value_or(""));
    }
  }

  // An id may follow its letter at once, as in -j1.
  bool read_joined(const std::string& text) {
    const OptionSyntax* option = text.size() > 2 ? find_option(syntax_, text.substr(1, 1)) : nullptr;
    if (option == nullptr || option->value.empty() || !parse_integer<uint64_t>(text.substr(2))) return false;
    previous_ = text.substr(0, 2);
    store(*option, text.substr(2));
    return true;
  }

  void store(const OptionSyntax& option, std::string value) {
    if (option.value.contains('|')) {
      const std::vector<std::string> choices = split(option.value, '|');
      const auto chosen = std::ranges::find_if(choices, [&](const auto& c) { return equal_ignoring_case(c, value); });
      if (chosen == choices.end()) fail(ErrorKind::kUsage, "{} takes one of {}.", previous_, join(choices, ", "));
      value = *chosen;
    }
    if (!statement_.options.emplace(option.names.front(), std::move(value)).second) refuse_repeat();
  }

  [[noreturn]] void refuse_repeat() const { fail(ErrorKind::kUsage, "{} is given twice.", previous_); }

  [[noreturn]] void refuse(const std::string& name) const {
    // It may be the rest of a password that has a blank in it.
    if (is_secret_name(previous_)) fail(ErrorKind::kUsage, "Unknown option after {}.", previous_);
    std::vector<std::string> known;
    for (const OptionSyntax& option : syntax_.options) {
      for (const std::string_view each : option.names) known.push_back(dashed(each));
    }
    fail(ErrorKind::kUsage, "Unknown option {} for '{} {}'.{}", dashed(name), syntax_.verb, syntax_.noun,
         did_you_mean(dashed(name), known));
  }

  const Syntax& syntax_;
  std::span<const Word> words_;
  Statement statement_;
  std::string previous_ = "the command";
};

// A map may hold a key for S3, or a second password.
bool is_secret_key(std::string_view name) {
  const std::string key = lower(trim(name));
  return key.find_first_of(" :") == std::string::npos && is_secret_name(key);
}

std::string masked_value(const std::string& value) {
  std::vector<std::string> entries = split(masked("", value), '&');
  for (std::string& entry : entries) {
    const size_t equals = entry.find('=');
    if (equals != std::string::npos && is_secret_key(entry.substr(0, equals)))
      entry = fmt::format("{}={}", entry.substr(0, equals), kMasked);
  }
  return join(entries, "&");
}

std::vector<std::string> option_candidates(const Syntax& syntax, std::span<const Word> before, std::string_view typed,
                                           const Vocabulary& vocabulary) {
  const auto last = before.empty() ? std::nullopt : as_option(before.back());
  if (const OptionSyntax* option = last && !last->value ? find_option(syntax, last->name) : nullptr;
      option != nullptr && !option->value.empty()) {
    if (option->value.contains('|')) return split(option->value, '|');
    return option->entity == Entity::kNone ? std::vector<std::string>() : vocabulary.names(option->entity);
  }
  if (last && !last->value && names_input(last->name) && !typed.starts_with('-')) return {};
  const Statement given = StatementParser(syntax, before).parse();
  std::vector<std::string> candidates;
  bool complete = true;
  for (const OptionSyntax& option : syntax.options) {
    if (given.has(option.names.front())) continue;
    candidates.push_back(dashed(option.names.front()));
    complete = complete && !option.required;
  }
  if (syntax.has_form && complete) {
    candidates = vocabulary.inputs(given);
    candidates.emplace_back("--name");
  }
  return candidates;
}

}  // namespace

Statement parse_command(std::string_view line) {
  const std::vector<Word> words = split_words(line);
  if (words.empty() || trim(line).starts_with('#')) return {};
  for (const Word& word : words) {
    if (!word.fault.empty()) fail(ErrorKind::kUsage, "{}", word.fault);
  }
  const std::string verb(verb_of(words[0].text));
  if (verb.empty())
    fail(ErrorKind::kUsage, "Unknown command '{}'.{}", words[0].text, did_you_mean(words[0].text, all_verbs()));
  const std::string noun = words.size() > 1 ? words[1].text : "";
  if (verb == "help") return {.verb = verb, .noun = noun};
  const Syntax* syntax = find_syntax(verb, noun);
  if (syntax == nullptr) {
    const std::vector<std::string> nouns = nouns_of(verb);
    if (nouns.empty()) fail(ErrorKind::kUsage, "'{}' takes nothing after it.", verb);
    fail(ErrorKind::kUsage, "Usage: {} [{}].{}", verb, join(nouns, "|"), did_you_mean(noun, nouns));
  }
  Statement statement = StatementParser(*syntax, std::span(words).subspan(std::min<size_t>(words.size(), 2))).parse();
  for (const OptionSyntax& option : syntax->options) {
    if (option.required && !statement.has(option.names.front()))
      fail(ErrorKind::kUsage, "'{} {}' needs --{} {}.", verb, syntax->noun, option.names.front(), option.value);
  }
  return statement;
}

std::string masked_line(std::string_view line) {
  std::string safe;
  size_t copied = 0;
  bool in_secret = false;
  for (const Word& word : split_words(line)) {
    const std::optional<WrittenOption> option = as_option(word);
    const std::string name = option && option->value ? word.text.substr(0, word.text.find('=') + 1) : "";
    const std::string value = word.text.substr(name.size());
    // A secret that lacks its quotes goes on up to the next option.
    const bool hidden = in_secret && !is_known_option(word);
    in_secret = hidden || (option && is_secret_name(option->name));
    std::string shown;
    if (hidden) {
      shown = kMasked;
    } else if (in_secret && option && option->value) {
      shown = name + std::string(kMasked);
    } else if (const std::string plain = masked_value(value); plain != value) {
      shown = name + quote_word(plain);
      in_secret = true;
    } else {
      continue;
    }
    safe += line.substr(copied, word.begin - copied);
    safe += shown;
    copied = word.end;
  }
  return safe.append(line.substr(copied));
}

std::string masked_answer(const std::string& answer) {
  const size_t equals = answer.find('=');
  const bool is_secret_entry =
      equals != std::string::npos && is_secret_key(replace_all(answer.substr(0, equals), "\"", ""));
  return is_secret_entry ? answer.substr(0, equals + 1).append(kMasked) : masked("", answer);
}

std::string masked_entry(const std::string& key, const std::string& value) {
  return fmt::format("{} = {}", key, is_secret_key(key) ? std::string(kMasked) : masked("", value));
}

Completions completions(std::string_view line, const Vocabulary& vocabulary) {
  std::vector<Word> words = split_words(line);
  Word typed{.begin = line.size()};
  if (!words.empty() && words.back().end == line.size()) {
    typed = words.back();
    words.pop_back();
  }
  const std::string_view verb = words.empty() ? "" : verb_of(words[0].text);
  std::vector<std::string> candidates;
  if (words.size() < 2) {
    candidates = words.empty() || verb == "help" ? all_verbs() : nouns_of(verb);
  } else if (const Syntax* syntax = find_syntax(verb, words[1].text)) {
    try {
      candidates = option_candidates(*syntax, std::span(words).subspan(2), typed.text, vocabulary);
    } catch (const Error&) {
      return {.begin = typed.begin};  // The command will say what is wrong, when it is run.
    }
  }
  Completions found{.begin = typed.begin};
  for (const std::string& candidate : candidates) {
    if (candidate.starts_with(typed.text))
      found.words.push_back(candidate.starts_with("--") ? candidate : quote_word(candidate));
  }
  std::ranges::sort(found.words);
  return found;
}

}  // namespace ladle::shell
