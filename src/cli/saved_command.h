#pragma once

#include <string>

#include "cli/tools.h"
#include "core/secret_names.h"
#include "store/command.h"

/// Between command lines and the commands that jobs keep. In each, `job` is the job tool's own invocation.
namespace ladle::cli {

/// The tool and the options after --, with the job tool's own -D and -conf. This opens only the files of -conf.
store::Command command_to_save(const Invocation& job);

/// `saved` with the options after -- and the job tool's own -D in place of its own.
store::Command with_overrides(store::Command saved, const Invocation& job);

/// With the site's properties added. It is not checked.
Invocation invocation_of(const store::Command& command);

/// Unless sqoop.metastore.client.record.password is true, takes every secret out, and warns of those that each run will
/// need again. If it is, asks now for the password of -P.
void settle_secrets(store::Command& command, const Invocation& invocation);

}  // namespace ladle::cli
