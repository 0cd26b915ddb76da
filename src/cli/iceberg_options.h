#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/invocation.h"
#include "connector/destination.h"

namespace ladle::cli {

/// Throws a usage Error for Iceberg's options in a command that names no Iceberg table.
void refuse_idle_iceberg_options(const Arguments& arguments);

/// These three are as in DestinationKind.
void check_iceberg_options(const Invocation& invocation);
std::shared_ptr<const Destination> iceberg_destination(const Invocation& invocation, const std::string& table);
std::vector<std::string> iceberg_differences(const Invocation& invocation);

}  // namespace ladle::cli
