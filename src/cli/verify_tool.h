#pragma once

#include "cli/invocation.h"

namespace ladle::cli {

JobSpec verify_job(const Arguments& arguments);
void check_verify_tool(const Invocation& invocation);
/// 0 if the two sides are equal, and 1 if not.
int run_verify_tool(const Invocation& invocation);

}  // namespace ladle::cli
