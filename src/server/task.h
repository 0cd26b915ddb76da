#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "core/properties.h"

namespace ladle::server {

/// The work of `ladle server task`. `stop` must be requested by SIGTERM.
///
/// Its standard input is a Channel, whose first message is its order: `properties`, `as_sqoop`, and either a `link` to
/// test, for which it answers with an error or "", or a `run`, which it sends back as it changes and saves at its end.
/// A second message names the user who stops it, or is "" if the server is ending. A closed channel means the same.
void run_task(const std::stop_token& stop);

}  // namespace ladle::server
