#pragma once

#include <string>
#include <vector>

#include "cli/tools.h"

/// What can be said about a command line without connecting, prompting or opening anything that it names.
namespace ladle::cli {

/// Throws a usage Error for options that exclude or need each other, and for values that do not parse.
void check_combinations(const Invocation& invocation, Groups groups);

// Each tool's own demands.
void check_import(const Invocation& invocation);
void check_eval(const Invocation& invocation);
void check_merge(const Invocation& invocation);
void check_create_hive_table(const Invocation& invocation);

/// What the command asks for that Ladle leaves out for good, a phrase each.
std::vector<std::string> refused_features(const Invocation& invocation);
/// What it asks for that this version lacks.
std::vector<std::string> missing_features(const Invocation& invocation);
/// Throws a usage Error that names what either of those two finds.
void require_supported(const Invocation& invocation);

}  // namespace ladle::cli
