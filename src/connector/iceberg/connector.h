#pragma once

#include "connector/connector.h"

namespace ladle {

/// An Iceberg table, in a REST catalog, a Hive metastore, Glue or a SQLite file.
const Connector& iceberg_connector();

}  // namespace ladle
