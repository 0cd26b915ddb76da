#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "connector/destination.h"
#include "connector/kafka/settings.h"
#include "format/format.h"

/// A topic that gets one message for each row, all in one transaction, as docs/kafka.md describes.
namespace ladle::kafka {

inline constexpr std::string_view kScheme = "kafka:";

struct Spec {
  Access access;
  std::string topic;
  /// Any text that tells this job from others that write to the topic. Runs with the same share a transactional id, so
  /// that each ends at once the transaction that a killed one left open.
  std::string origin;
  /// Goes after a transactional id that the settings give, for jobs that run side by side under them.
  std::string id_suffix;

  /// A message is a JSON object, rather than a line of the job's text format.
  bool json = false;
  /// If set, a message is a line that this format writes, without its line feed. No value may put one in a line.
  std::shared_ptr<const Format> lines;
  /// The columns that make a message's key. Without any it has none.
  std::vector<std::string> key;
  /// Messages without a key stay in their task's order, in one partition.
  bool partition_per_task = false;
};

/// Throws a usage Error if Kafka allows no topic of that name.
void check_topic(std::string_view topic);
/// The name that Kafka has for a codec. Throws a usage Error if it has none.
std::string_view compression_type(Codec codec);

std::shared_ptr<const Destination> make_destination(Spec spec);

/// As in job/receipts.h, for an address that starts with kScheme.
bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop);

}  // namespace ladle::kafka
