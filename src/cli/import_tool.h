#pragma once

#include "cli/invocation.h"
#include "job/spec.h"

namespace ladle::cli {

/// This may prompt for the password.
JobSpec import_spec(const Invocation& invocation);

int run_import_tool(const Invocation& invocation);
int run_import_all_tool(const Invocation& invocation);

/// Reads what either tool would, writes nothing, and prints each column whose values would stop it. Returns 1 if any
/// do.
int scan_import(const Invocation& invocation);
int scan_import_all(const Invocation& invocation);

/// For check --live.
int try_import(const Invocation& invocation);
int try_import_all(const Invocation& invocation);

}  // namespace ladle::cli
