#pragma once

#include <string>
#include <vector>

#include "job/spec.h"

/// What can be said about a job without connecting, prompting or opening anything. `check` and a run ask the same.
namespace ladle {

/// Throws a usage Error if the ends cannot do what is asked of them, or if neither takes one of the options.
void check_job(const JobSpec& spec);

/// Options that Sqoop accepted between such ends and passed over. They are no error, so that its scripts still run.
struct IdleOptions {
  /// Such as "Without --hive-import".
  std::string circumstance;
  std::vector<std::string> options;
};
std::vector<IdleOptions> idle_options(const JobSpec& spec);

/// How the job differs from the same one under Sqoop, in a sentence or two each.
std::vector<std::string> differences_of(const JobSpec& spec);

/// The manual's page of what each connector can do, in Markdown.
std::string capabilities_page();

}  // namespace ladle
