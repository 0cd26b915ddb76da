#pragma once

#include <memory>
#include <vector>

#include "server/http.h"
#include "store/store.h"

namespace ladle::server {

/// Serves saved jobs to the client in store/remote_store.h. docs/architecture.md gives the requests.
std::vector<Route> metastore_routes(std::unique_ptr<store::Store> jobs);

}  // namespace ladle::server
