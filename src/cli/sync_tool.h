#pragma once

#include "cli/invocation.h"

namespace ladle::cli {

void check_sync_tool(const Invocation& invocation);
int run_sync_tool(const Invocation& invocation);

}  // namespace ladle::cli
