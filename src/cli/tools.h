#pragma once

#include <span>
#include <string_view>

#include "cli/invocation.h"
#include "job/registry.h"

namespace ladle::cli {

struct Tool {
  std::string_view name;
  std::string_view summary;
  Groups groups;
  /// Throws a usage Error if the tool's own demands on its options are not met. It opens nothing. May be null.
  void (*check)(const Invocation&) = nullptr;
  /// Returns the exit status.
  int (*run)(const Invocation&) = nullptr;
  /// For a tool that runs a job.
  JobSpec (*job)(const Arguments&) = nullptr;
  /// How Sqoop logged this tool's failures.
  std::string_view logger = "sqoop.Sqoop";
  std::string_view failure_prefix;
  /// The options, with spaces between them, under which it does other work than a run, and so writes no metrics.
  std::string_view is_no_run_with;
  bool takes_paths = false;
  /// It takes arguments after --.
  bool takes_extra = false;
  /// The exit status if it cannot do its work.
  int failure_status = 1;
};

/// The tools that take options, sorted by name.
std::span<const Tool> all_tools();

/// The commands that take none.
struct Command {
  std::string_view name;
  std::string_view summary;
  /// Is given the words after its name, and returns the exit status.
  int (*run)(std::span<const std::string> words, bool as_sqoop);
  /// Under Sqoop's name, it starts with the line that gives the version.
  bool was_sqoop1s = false;
  /// It needs the site's environment, as a tool does.
  bool reads_site = false;
};
std::span<const Command> plain_commands();

/// Throws a usage Error, with the nearest name, if there is none.
const Tool& require_tool(std::string_view name, std::string_view program);

/// Throws a usage Error if the command line is invalid for `tool`, without connecting or opening anything.
void check_invocation(const Tool& tool, const Invocation& invocation);

}  // namespace ladle::cli
