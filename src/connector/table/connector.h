#pragma once

#include "connector/connector.h"

namespace ladle {

/// A table, query or procedure of a database.
const Connector& table_connector();

}  // namespace ladle
