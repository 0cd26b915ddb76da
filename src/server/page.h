#pragma once

#include <string>

#include "server/http.h"

namespace ladle::server {

/// The web page at /. It is one file with no data in it, and asks the API for what it shows: the shared saved jobs if
/// `role` is "metastore", and otherwise the server's own.
Route page_route(const std::string& role);

}  // namespace ladle::server
