#pragma once

#include "server/http.h"

namespace ladle::server {

/// The web page at /. It is one file with no data in it, and asks the route of board.h for what it shows.
Route page_route();

}  // namespace ladle::server
