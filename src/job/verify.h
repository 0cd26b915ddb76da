#pragma once

#include <array>
#include <stop_token>
#include <string>

#include "job/comparison.h"
#include "job/run.h"

namespace ladle {

struct Verdict {
  /// Of the two sides, for messages.
  std::array<std::string, 2> names;
  Comparison comparison;
};

/// Reads both ends of a job that `compares`. Throws if they cannot be compared.
Verdict verify(const JobSpec& spec, const RunContext& context);

}  // namespace ladle
