#pragma once

#include "connector/connector.h"

namespace ladle {

/// An HBase table, through the REST gateway.
const Connector& hbase_connector();

}  // namespace ladle
