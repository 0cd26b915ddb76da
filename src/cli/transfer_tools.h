#pragma once

#include "cli/invocation.h"

/// The tools that move rows. Each makes a JobSpec, and says what became of it.
namespace ladle::cli {

/// These throw a usage Error if the options do not name both ends.
JobSpec import_job(const Arguments& arguments);
JobSpec import_mainframe_job(const Arguments& arguments);
JobSpec import_all_job(const Arguments& arguments);
JobSpec export_job(const Arguments& arguments);
JobSpec copy_job(const Arguments& arguments);

int run_import_tool(const Invocation& invocation);
int run_import_mainframe_tool(const Invocation& invocation);
int run_import_all_tool(const Invocation& invocation);
int run_export_tool(const Invocation& invocation);
int run_copy_tool(const Invocation& invocation);

/// With Ctrl-C, the report and any saved job. `progress` may be null.
RunContext run_context(const Invocation& invocation, Progress* progress);

}  // namespace ladle::cli
