#pragma once

#include <span>

#include "server/json_body.h"

namespace ladle::server {

/// The OpenAPI description of those routes that have a summary.
Json describe_api(std::span<const Route> routes);

}  // namespace ladle::server
