#pragma once

#include "cli/invocation.h"
#include "connector/file_source.h"

/// The tools that load a table.
namespace ladle::cli {

/// How the options say that `dataset` is to be read.
FileSourceSpec file_source_spec(const Invocation& invocation, const Location& dataset);

int run_export_tool(const Invocation& invocation);
/// For check --scan and check --live.
int scan_export(const Invocation& invocation);
int try_export(const Invocation& invocation);
int run_copy_tool(const Invocation& invocation);

}  // namespace ladle::cli
