#pragma once

#include <span>

#include "option/option.h"

/// The options that are no one connector's.
namespace ladle {

/// Connectors say which of these sets they take.
extern const OptionSet kConnectionOptions;
extern const OptionSet kFileOptions;
extern const OptionSet kWritingText;
extern const OptionSet kReadingText;
/// A sink's capabilities say which of these it takes.
extern const OptionSet kModeOptions;

/// Those that count whatever a job's ends are, and those of the tools that run none.
std::span<const OptionSet> general_options();

}  // namespace ladle
