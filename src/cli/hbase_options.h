#pragma once

#include "cli/destinations.h"

/// HBase as a DestinationKind.
namespace ladle::cli {

void check_hbase_options(const Invocation& invocation);
std::shared_ptr<const Destination> hbase_destination(const Invocation& invocation, const std::string& table);
std::vector<std::string> hbase_differences(const Invocation& invocation);

}  // namespace ladle::cli
