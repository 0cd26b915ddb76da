#pragma once

#include <memory>

#include "cli/invocation.h"
#include "connector/runner.h"

namespace ladle::cli {

/// The runner of --runner, or null for threads. `action` is the tool's name.
std::shared_ptr<const Runner> runner_of(const Invocation& invocation, std::string_view action);

/// The program's whole work in a container.
int run_task_command();

}  // namespace ladle::cli
