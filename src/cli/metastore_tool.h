#pragma once

#include "cli/invocation.h"

namespace ladle::cli {

/// Serves shared saved jobs in the foreground or, with --shutdown, stops the metastore of this $LADLE_HOME.
int run_metastore_tool(const Invocation& invocation);

}  // namespace ladle::cli
