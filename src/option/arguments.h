#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/properties.h"
#include "option/option.h"

namespace ladle {

/// One tool's command line, parsed by Sqoop's rules: Hadoop's generic options, the tool's own, then -- and the rest.
/// Parsing opens no file. Asking for an option that was never declared is an internal error.
class Arguments {
 public:
  /// Arguments as plain values, with the options by their long names.
  struct Values {
    Properties::Entries options;
    /// The command's own, and those under them that come from the site.
    Properties::Entries properties;
    Properties::Entries defaults;
    std::vector<std::string> extra;
    std::vector<std::string> paths;
    /// The program was started as sqoop, and has Sqoop's defaults.
    bool as_sqoop = false;
  };

  /// Throws a usage Error that repeats no value, since any may be a password. `declared` must outlive it.
  /// Words that are neither options nor values are an error unless the tool `takes_paths`.
  Arguments(std::span<const Option> declared, std::span<const std::string> words, Groups groups, bool as_sqoop,
            bool takes_paths = false);
  /// From words that were parsed before, such as a saved job's.
  Arguments(std::span<const Option> declared, Values values);

  Values values() const;
  std::span<const Option> declared() const { return declared_; }
  bool as_sqoop() const { return as_sqoop_; }

  bool has(std::string_view name) const { return value(name).has_value(); }
  /// The first, if it was given twice. One of our own options may also come from the property ladle.NAME.
  std::optional<std::string> value(std::string_view name) const;
  std::optional<std::string> value(const Option& option) const;
  std::string text(std::string_view name) const { return value(name).value_or(""); }
  std::optional<int64_t> integer(std::string_view name) const;

  /// The options on the command line, in the order of their declaration.
  std::vector<const Option*> given() const;
  const std::vector<std::string>& paths() const { return paths_; }
  /// What follows the first bare --.
  const std::vector<std::string>& extra() const { return extra_; }

  /// From -D, -fs and -jt, and from `add_defaults`.
  const Properties& properties() const { return properties_; }
  /// Without those of `add_defaults`.
  const Properties& own_properties() const { return own_properties_; }
  /// The files of -conf.
  const std::vector<std::string>& configuration_files() const { return configuration_files_; }
  /// Adds the properties that the command line does not set.
  void add_defaults(const Properties& defaults);
  /// Gives an option that value in place of any that it has, or takes it away.
  void set(std::string_view name, const std::optional<std::string>& value);

 private:
  size_t take_generic(std::span<const std::string> words);
  void take_options(std::span<const std::string> words, Groups groups, bool takes_paths);
  void add(const Option& option, const std::string& value);
  const Option& option_named(std::string_view name) const;

  std::span<const Option> declared_;
  bool as_sqoop_;
  std::map<const Option*, std::string> values_;
  Properties properties_;
  Properties own_properties_;
  std::vector<std::string> configuration_files_;
  std::vector<std::string> paths_;
  std::vector<std::string> extra_;
};

}  // namespace ladle
