#pragma once

#include "connector/connector.h"
#include "sqoop2/connectors.h"

namespace ladle::sqoop2 {

/// For a connector that Sqoop 2 did not have: forms with an input for each of its options. Those that a site can set
/// belong to the link. Its texts last as long as the process.
Connector declared_forms(const ladle::Connector& connector);

}  // namespace ladle::sqoop2
