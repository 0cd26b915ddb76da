#pragma once

#include "connector/connector.h"

namespace ladle {

/// A Kafka topic.
const Connector& kafka_connector();

}  // namespace ladle
