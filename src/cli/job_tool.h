#pragma once

#include <optional>

#include "cli/invocation.h"
#include "store/store.h"

namespace ladle::cli {

void check_job_tool(const Invocation& invocation);
int run_job_tool(const Invocation& invocation);

/// For `check`: what --create would save or, if the job is in the default store, what --exec would run.
std::optional<store::Command> command_of_job(const Invocation& invocation);

void print_runs(std::span<const store::Run> runs);

}  // namespace ladle::cli
