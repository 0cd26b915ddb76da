#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/connector.h"

namespace ladle {

/// A connector for each installed plug-in, which lasts as long as the process. One that is broken, or has a name or
/// an option of one of the `others`, is left out with a warning.
std::vector<const Connector*> plugin_connectors(std::span<const Connector* const> others);

}  // namespace ladle
