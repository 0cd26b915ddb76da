#pragma once

#include "cli/invocation.h"

/// What `check` does with a job when it is told to connect. Each prints its findings, and returns the exit status.
namespace ladle::cli {

/// --live: tries the logins, versions and grants.
int try_job(const JobSpec& spec);
/// --scan: reads what the job would, writes nothing, and names each column whose values would stop it. `action` is
/// what it would stop.
int scan_job(const Invocation& invocation, const JobSpec& spec, std::string_view action);

}  // namespace ladle::cli
