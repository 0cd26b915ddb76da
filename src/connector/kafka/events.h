#pragma once

#include <map>

#include "connector/kafka/messages.h"

namespace ladle::kafka {

using RowTest = std::function<bool(const Batch& batch, int64_t row)>;

/// From the rows of a history to Debezium's messages in JSON without a schema, as docs/log.md describes them.
struct EventPrinters {
  /// Empty if the table has no key.
  RowPrinter keys;
  /// NULL for a row that only tells what the next one was before.
  RowPrinter values;
  RowTest is_deletion;
};

/// `stored` comes from text_columns. `source` is as Upkeep::event_source.
EventPrinters event_printers(const Schema& stored, const std::vector<size_t>& key,
                             const std::map<std::string, std::string>& source);

}  // namespace ladle::kafka
