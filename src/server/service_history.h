#pragma once

#include "server/job_watch.h"
#include "server/service.h"

namespace ladle::server {

/// Sqoop 2's jobs, in the form that saved jobs and syncs have. A run's number is its id, and its outcome may also be
/// queued, starting or stopped.
JobSource service_jobs(Service& service);

}  // namespace ladle::server
