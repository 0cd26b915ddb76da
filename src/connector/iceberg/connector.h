#pragma once

#include "connector/connector.h"

namespace ladle {

/// A table of an Iceberg REST catalog.
const Connector& iceberg_connector();

}  // namespace ladle
