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

/// Reads what the job has written. Throws a usage Error if its sink's connector cannot.
std::unique_ptr<Origin> target_as_origin(const JobSpec& spec);

/// One attempt at `verify`, with `left` in place of the job's source. It was opened under ReadRequest::rereads.
Comparison compare_with_target(const JobSpec& spec, Source& left, const RunContext& context);

}  // namespace ladle
