#pragma once

#include "connector/connector.h"

namespace ladle {

/// Files on any file system.
const Connector& directory_connector();

}  // namespace ladle
