#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "connector/connector.h"
#include "connector/kafka/settings.h"
#include "connector/kafka/writer.h"
#include "format/format.h"

/// A topic that gets one message for each row, all in one transaction, as docs/kafka.md describes.
namespace ladle::kafka {

inline constexpr std::string_view kScheme = "kafka:";

struct Spec {
  Access access;
  std::string topic;
  /// Goes after a transactional id that the settings give, for jobs that run side by side under them.
  std::string id_suffix;

  MessageForm form = MessageForm::kText;
  FormatOptions format;
  /// The columns that make a message's key. Without any it has none.
  std::vector<std::string> key;
};

/// Throws a usage Error if Kafka allows no topic of that name.
void check_topic(std::string_view topic);
/// The name that Kafka has for a codec. Throws a usage Error if it has none.
std::string_view compression_type(Codec codec);

/// Runs whose sources have one identity share a transactional id, so that each ends at once the transaction that a
/// killed one left open.
std::unique_ptr<Sink> open_sink(Spec spec, WriteRequest request, const std::stop_token& stop);

/// As in CommitLog, for an address that starts with kScheme.
bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop);

}  // namespace ladle::kafka
