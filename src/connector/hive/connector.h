#pragma once

#include <string>

#include "connector/connector.h"
#include "connector/hive/spec.h"

namespace ladle {

/// A Hive table, by --hive-import or HCatalog's options.
const Connector& hive_connector();

/// For importing or exporting the database's `table`, which is empty for a query. This reads hive-site.xml.
HiveSpec hive_spec(const Arguments& arguments, const std::string& table);

}  // namespace ladle
