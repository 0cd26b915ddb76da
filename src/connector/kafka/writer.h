#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connector/outbox.h"
#include "engine/sink.h"
#include "format/options.h"

namespace ladle::kafka {

enum class MessageForm : uint8_t {
  kText,  // A line of the job's text format.
  kJson,
  kEvent,  // Debezium's envelope, for the rows of a history.
  kLine,   // A line that the job's Format writes, without its line feed. No value may put one in a line.
};

struct MessageDetails {
  MessageForm form = MessageForm::kText;
  FormatOptions format;
  Schema offered;
  Schema stored;
  /// Without any, a message has no key.
  std::vector<size_t> key;
  /// The most bytes of a message, with its envelope.
  int64_t limit = 0;
  /// As in Upkeep.
  std::map<std::string, std::string> event_source;
};

/// What a batch of one message takes beside its key and value.
inline constexpr int64_t kEnvelope = 100;

/// In an outbox, a message's key and then its value follow this.
struct MessageHead {
  int32_t key_size;    // -1 for none.
  int32_t value_size;  // -1 for a tombstone.
};

/// In the job's own process, it puts the messages in the sink's outbox, `shared`. Elsewhere that is null: it then saves
/// an outbox of its own in the exchange folder, and stages that file's name.
std::unique_ptr<Writer> open_message_writer(const Packed& details, const TaskContext& context, Outbox* shared);

}  // namespace ladle::kafka
