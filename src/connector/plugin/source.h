#pragma once

#include "connector/connector.h"
#include "connector/plugin/conversation.h"

namespace ladle::plugin {

/// One process plans, and each lane then has one that reads.
std::unique_ptr<Source> open_source(Launch launch, const ReadRequest& request, const std::stop_token& stop);

}  // namespace ladle::plugin
