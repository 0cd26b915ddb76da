#include "option/arguments.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/secret.h"
#include "core/secret_names.h"

namespace ladle {
namespace {

constexpr std::array<std::string_view, 8> kGeneric = {"D",       "conf",  "fs",       "jt",
                                                      "libjars", "files", "archives", "tokenCacheFile"};

/// A word that starts with one or two dashes, cut at its first '='.
struct Dashed {
  std::string_view name;
  std::optional<std::string_view> value;
  bool single_dash;
};

std::optional<Dashed> as_dashed(std::string_view word) {
  if (word.size() < 2 || !word.starts_with('-')) return std::nullopt;
  const bool single_dash = word[1] != '-';
  word.remove_prefix(single_dash ? 1 : 2);
  const size_t equals = word.find('=');
  return Dashed{.name = word.substr(0, equals),
                .value = equals == std::string_view::npos ? std::nullopt : std::optional(word.substr(equals + 1)),
                .single_dash = single_dash};
}

/// The options that one tool accepts.
struct Accepted {
  std::span<const Option> all;
  Groups groups;
};

struct Match {
  const Option* option;
  std::optional<std::string_view> value;
};

std::optional<Match> match(std::string_view word, Accepted accepted) {
  const auto dashed = as_dashed(word);
  if (!dashed || dashed->name.empty()) return std::nullopt;
  std::optional<Match> joined;
  for (const Option& option : accepted.all) {
    if ((option.groups & accepted.groups) == 0) continue;
    const bool starts_short = dashed->name.front() == option.short_name;
    if (dashed->name == option.name || (starts_short && dashed->name.size() == 1))
      return Match{.option = &option, .value = dashed->value};
    if (starts_short && dashed->single_dash) joined = Match{.option = &option, .value = word.substr(2)};
  }
  return joined;
}

std::optional<Dashed> as_generic(std::string_view word) {
  if (word.starts_with("-D") && word.size() > 2)
    return Dashed{.name = "D", .value = word.substr(2), .single_dash = true};
  const auto dashed = as_dashed(word);
  return dashed && std::ranges::contains(kGeneric, dashed->name) ? dashed : std::nullopt;
}

[[noreturn]] void fail_unrecognized(std::string_view word, const Option* previous, Accepted accepted) {
  if (const auto generic = as_generic(word)) {
    fail(ErrorKind::kUsage,
         "Unrecognized argument: -{} must come straight after the tool's name, before its other options.",
         generic->name);
  }
  const std::string after = previous == nullptr ? "the tool's name" : fmt::format("--{}", previous->name);
  if (trim(word).empty()) {
    fail(ErrorKind::kUsage,
         "Unrecognized argument: a blank word after {}. Is a variable unset, or is there a space after a backslash?",
         after);
  }
  if (previous != nullptr && is_secret_name(previous->name) && !word.starts_with("--")) {
    fail(ErrorKind::kUsage, "Unrecognized argument after {}. Does the password need quotes?", after);
  }
  const auto dashed = as_dashed(word);
  if (!dashed)
    fail(ErrorKind::kUsage, "Unrecognized argument: {} (after {}). Does a value with spaces need quotes?", word, after);
  if (dashed->name.contains(' ') && match(word.substr(0, word.find(' ')), accepted)) {
    fail(ErrorKind::kUsage,
         "Unrecognized argument: {} and its value are one word. In an options file, each has its own line.",
         word.substr(0, word.find(' ')));
  }
  std::vector<std::string> names;
  for (const Option& option : accepted.all) {
    if ((option.groups & accepted.groups) != 0) names.push_back(fmt::format("--{}", option.name));
  }
  // Of a one-dash word, all but the first letter may be a value, as in mysql's -pSECRET.
  const std::string_view name = dashed->name.substr(0, dashed->name.find(' '));
  const std::string suggestion = did_you_mean(fmt::format("--{}", name), names);
  const bool may_be_secret = dashed->single_dash && name.starts_with('p') && suggestion.empty();
  fail(ErrorKind::kUsage, "Unrecognized argument: {}{}.{}", dashed->single_dash ? "-" : "--",
       may_be_secret ? "p..." : name, suggestion);
}

std::string without_quotes(std::string_view value) {
  const bool quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
  return std::string(quoted ? value.substr(1, value.size() - 2) : value);
}

}  // namespace

Arguments::Arguments(std::span<const Option> declared, std::span<const std::string> words, Groups groups, bool as_sqoop,
                     bool takes_paths)
    : declared_(declared), as_sqoop_(as_sqoop) {
  if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
    extra_.assign(dashes + 1, words.end());
    words = words.first(dashes - words.begin());
  }
  while (!words.empty() && words.back().empty()) {
    const auto last = words.size() > 1 ? match(words[words.size() - 2], {declared, groups}) : std::nullopt;
    if (last && !last->option->argument.empty() && !last->value) break;
    words = words.first(words.size() - 1);
  }
  take_options(words.subspan(take_generic(words)), groups, takes_paths);
  own_properties_ = properties_;
}

Arguments::Arguments(std::span<const Option> declared, Values values)
    : declared_(declared),
      as_sqoop_(values.as_sqoop),
      paths_(std::move(values.paths)),
      extra_(std::move(values.extra)) {
  for (const auto& [name, value] : values.options) {
    const auto option = std::ranges::find(declared_, name, &Option::name);
    if (option == declared_.end()) fail(ErrorKind::kUsage, "This version of Ladle has no option --{}.", name);
    add(*option, value);
  }
  for (const auto& [name, value] : values.defaults) properties_.set(name, value);
  for (const auto& [name, value] : values.properties) {
    properties_.set(name, value);
    own_properties_.set(name, value);
  }
}

Arguments::Values Arguments::values() const {
  Values values{.properties = own_properties_.entries(),
                .defaults = properties_.entries(),
                .extra = extra_,
                .paths = paths_,
                .as_sqoop = as_sqoop_};
  for (const auto& [option, value] : values_) values.options.emplace(option->name, value);
  return values;
}

const Option& Arguments::option_named(std::string_view name) const {
  const auto option = std::ranges::find(declared_, name, &Option::name);
  if (option == declared_.end()) fail(ErrorKind::kInternal, "No option '{}' is declared.", name);
  return *option;
}

void Arguments::set(std::string_view name, const std::optional<std::string>& value) {
  values_.erase(&option_named(name));
  if (value) add(option_named(name), *value);
}

void Arguments::add(const Option& option, const std::string& value) {
  values_.emplace(&option, is_secret_name(option.name) ? Secret(value).reveal() : value);
}

size_t Arguments::take_generic(std::span<const std::string> words) {
  size_t at = 0;
  while (const auto generic = at < words.size() ? as_generic(words[at]) : std::nullopt) {
    if (!generic->value && ++at == words.size())
      fail(ErrorKind::kUsage, "Missing argument for option: {}", generic->name);
    const std::string value = without_quotes(generic->value.value_or(words[at]));
    ++at;
    if (generic->name == "conf") configuration_files_.push_back(value);
    if (generic->name == "fs") properties_.set("fs.defaultFS", value);
    if (generic->name == "libjars") properties_.set("tmpjars", value);
    if (generic->name == "files") properties_.set("tmpfiles", value);
    if (generic->name == "archives") properties_.set("tmparchives", value);
    if (generic->name == "jt")
      properties_.set(value == "local" ? "mapreduce.framework.name" : "yarn.resourcemanager.address", value);
    if (const size_t equals = value.find('='); generic->name == "D" && equals != std::string::npos) {
      const std::string name = value.substr(0, equals);
      const std::string setting = value.substr(equals + 1);
      properties_.set(name, is_secret_name(name) ? Secret(setting).reveal() : setting);
    }
  }
  return at;
}

void Arguments::take_options(std::span<const std::string> words, Groups groups, bool takes_paths) {
  const Option* previous = nullptr;
  for (size_t at = 0; at < words.size(); ++at) {
    auto found = match(words[at], {declared_, groups});
    if (!found && takes_paths && !words[at].starts_with('-')) {
      paths_.push_back(words[at]);
      continue;
    }
    if (!found) fail_unrecognized(words[at], previous, {declared_, groups});
    const Option& option = *found->option;
    if (option.argument.empty() && found->value) {
      fail(ErrorKind::kUsage, "Unrecognized argument: --{} takes no value.", option.name);
    }
    if (!option.argument.empty() && !found->value) {
      ++at;
      if (at == words.size() || match(words[at], {declared_, groups}))
        fail(ErrorKind::kUsage, "Missing argument for option: {}", option.name);
      found->value = words[at];
    }
    add(option, without_quotes(found->value.value_or("")));
    previous = &option;
  }
}

std::optional<std::string> Arguments::value(std::string_view name) const { return value(option_named(name)); }

std::optional<std::string> Arguments::value(const Option& option) const {
  if (const auto found = values_.find(&option); found != values_.end()) return found->second;
  return option.is_a_setting() ? properties_.get(fmt::format("ladle.{}", option.name)) : std::nullopt;
}

std::optional<int64_t> Arguments::integer(std::string_view name) const {
  const auto text = value(name);
  if (!text) return std::nullopt;
  const auto number = parse_integer<int64_t>(text->starts_with('+') ? text->substr(1) : *text);
  if (!number) fail(ErrorKind::kUsage, "Error: expected numeric argument. --{} was given '{}'.", name, *text);
  return number;
}

std::vector<const Option*> Arguments::given() const {
  std::vector<const Option*> options;
  options.reserve(values_.size());
  for (const auto& entry : values_) options.push_back(entry.first);
  return options;
}

void Arguments::add_defaults(const Properties& defaults) {
  for (const auto& [name, value] : defaults.entries()) {
    if (!properties_.get(name)) properties_.set(name, value);
  }
}

}  // namespace ladle
