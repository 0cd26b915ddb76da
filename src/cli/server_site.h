#pragma once

#include <memory>

#include "sqoop2/site.h"

namespace ladle::cli {

/// Reads a site's settings for the server's jobs as a command line without options would.
std::unique_ptr<sqoop2::Site> make_server_site(const Properties& of_server, bool as_sqoop);

}  // namespace ladle::cli
