#pragma once

#include <vector>

#include "server/http.h"
#include "server/job_watch.h"

namespace ladle::server {

/// GET /sqoop/v1/board, which gives all that one view of the web page shows. Its parameters are those of the page's
/// address, with `since` and `until` in milliseconds. It is for that page alone, and changes with it.
Route board_route(std::vector<JobSource> sources);

}  // namespace ladle::server
