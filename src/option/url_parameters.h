#pragma once

#include <string>
#include <vector>

#include "db/url.h"
#include "option/arguments.h"

/// What the parameters of a JDBC URL did to values under Sqoop.
namespace ladle {

/// The zone in which Connector/J took the server's timestamps to be, before showing them in its own. Empty if it left
/// them alone, as it does under Ladle's own name.
std::string connectors_zone(const Arguments& arguments, const db::Url& url, const std::string& own_zone);

/// A sentence for each parameter that changed values there and does not here.
std::vector<std::string> idle_parameters(const Arguments& arguments);

}  // namespace ladle
