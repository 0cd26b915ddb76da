#pragma once

#include "connector/connector.h"
#include "connector/plugin/conversation.h"
#include "connector/row_keys.h"
#include "format/options.h"

namespace ladle::plugin {

struct SinkSpec {
  Launch launch;
  Description::Sink abilities;
  /// Set for a keyed sink.
  std::optional<RowKeys::Rules> keys;
  /// Only its types and zone are used.
  FormatOptions format;
  /// Names the target in a saved job's commit token.
  std::string address;
};

/// One process gets all rows in one stream. If it is not atomic, they wait in $TMPDIR until all have been read.
std::unique_ptr<Sink> open_sink(SinkSpec spec, WriteRequest request, const std::stop_token& stop);

}  // namespace ladle::plugin
