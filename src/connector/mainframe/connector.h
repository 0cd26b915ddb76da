#pragma once

#include "connector/connector.h"

namespace ladle {

/// Data sets, from the FTP server of z/OS (docs/mainframe.md).
const Connector& mainframe_connector();

}  // namespace ladle
