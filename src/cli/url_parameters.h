#pragma once

#include <string>
#include <vector>

#include "cli/invocation.h"
#include "db/url.h"

/// What the parameters of a JDBC URL did to values under Sqoop.
namespace ladle::cli {

/// The zone in which Connector/J took the server's timestamps to be, before showing them in its own. Empty if it left
/// them alone, as it does under Ladle's own name.
std::string connectors_zone(const Invocation& invocation, const db::Url& url, const std::string& own_zone);

/// A sentence for each parameter that changed values there and does not here.
std::vector<std::string> idle_parameters(const Invocation& invocation);

}  // namespace ladle::cli
