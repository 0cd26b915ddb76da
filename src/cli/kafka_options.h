#pragma once

#include "cli/destinations.h"

/// Kafka as a DestinationKind.
namespace ladle::cli {

void check_kafka_options(const Invocation& invocation);
std::shared_ptr<const Destination> kafka_destination(const Invocation& invocation, const std::string& table);
std::vector<std::string> kafka_differences(const Invocation& invocation);

}  // namespace ladle::cli
