#pragma once

#include <vector>

#include "cli/server_command.h"
#include "server/job_watch.h"

namespace ladle::cli {

/// The saved jobs and syncs that a server's web page shows: those of its own account, of the site's shared store or
/// metastore, and of the stores that its settings name. It opens none of them.
std::vector<server::JobSource> stored_job_sources(const server::Settings& settings, const ServerRole& role);

}  // namespace ladle::cli
