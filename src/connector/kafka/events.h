#pragma once

#include <map>

#include "connector/kafka/messages.h"

namespace ladle::kafka {

/// From the rows of a history to Debezium's messages in JSON without a schema, as docs/log.md describes them. A row
/// that only tells what the next one was before makes no message.
/// `stored` comes from text_columns. `source` is as Upkeep::event_source.
MessagePrinters event_printers(const Schema& stored, const std::vector<size_t>& key,
                               const std::map<std::string, std::string>& source);

}  // namespace ladle::kafka
