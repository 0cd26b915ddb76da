#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/tools.h"

/// The options about a run as a whole. A bad value is a usage Error.
namespace ladle::cli {

void apply_log_format(const std::optional<std::string>& format);

/// Opens the files of --report and --metrics-file, once it is sure that no output would replace an input.
void open_outputs(const Tool& tool, const Invocation& invocation);

/// The value that an option seems to have among words that are not parsed yet, or cannot be.
std::optional<std::string> glimpse_option(std::span<const std::string> words, std::string_view name);

}  // namespace ladle::cli
