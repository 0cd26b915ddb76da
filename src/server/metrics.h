#pragma once

#include <string>

#include "server/service.h"

namespace ladle::server {

/// In Prometheus's text format. docs/server.md lists the metrics.
std::string metrics_text(const Service& service);

}  // namespace ladle::server
