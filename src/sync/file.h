#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "option/arguments.h"

namespace ladle::sync {

struct Setting {
  /// Unset for a flag that is false.
  std::optional<std::string> value;
  /// From 1, or 0 for one that the command line gives.
  int line = 0;
};

struct Settings {
  /// By the option's name.
  std::map<std::string, Setting, std::less<>> values;
  /// By the column's, in lower case.
  std::map<std::string, Setting> masks;

  std::optional<std::string> get(std::string_view name) const;
  /// The `later` win for each key and each masked column, and over any option that they cannot stand beside.
  void overlay(const Settings& later);
};

struct Entry {
  std::string pattern;
  int line = 0;
  Settings settings;
};

/// What a sync file says, with the environment's values in place. docs/sync.md describes it.
struct File {
  std::string path;
  std::string name;
  /// At least one. If they are written as a list, each row's source is named with its server.
  std::vector<Settings> servers;
  bool lists_servers = false;
  /// Those at the top and under `to`.
  Settings common;
  std::vector<Entry> entries;
  std::vector<std::string> excluded;
  /// The command line, whose options win over the file's, with the properties of both.
  Arguments::Values command;

  /// The options among `settings` and the command line's. A list of columns is packed, as a name may hold a comma.
  Arguments arguments(const Settings& settings) const;
  /// Those for connecting to a server, and for the run as a whole.
  Arguments arguments_of_server(size_t server) const;

  [[noreturn]] void fail_at(int line, std::string_view cause) const;
  /// For an error about some of the `settings`: at the line of the first option that it names, or else at `line`.
  [[noreturn]] void fail_at(int line, const Settings& settings, const Error& error) const;
};

/// Throws a usage Error with the line and the cause, which repeats no value that could be a secret. It connects to
/// nothing.
File read_file(const std::string& path, const Arguments& command);

}  // namespace ladle::sync
