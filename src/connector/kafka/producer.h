#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "connector/kafka/settings.h"

namespace ladle::kafka {

/// The most that waits in memory to be sent, and so the largest message.
inline constexpr int64_t kQueueBytes = int64_t{64} << 20;
inline constexpr int kAnyPartition = -1;

struct TopicFacts {
  int partitions = 1;
  /// Its max.message.bytes, unless we may not ask.
  std::optional<int64_t> largest_batch;
};

/// A connection to a cluster for the sake of one topic, used by one thread at a time. Every call but `commit` ends when
/// `stop` is requested. Errors name the brokers or the topic.
class Producer {
 public:
  /// Returns once a broker has answered. With a transactional.id in the settings, the transaction that an earlier
  /// producer of that id left has then been completed or aborted, and that producer can write no more.
  Producer(const Settings& settings, std::string topic, std::stop_token stop);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  /// Aborts an open transaction.
  ~Producer();

  /// Nothing if there is no such topic. Asking has the brokers create it, where they and the settings allow that.
  std::optional<TopicFacts> describe_topic();

  void begin();
  /// Waits while the queue is full. A message that the brokers refuse makes a later call throw. A value whose data is
  /// null makes a tombstone.
  void send(int partition, std::optional<std::string_view> key, std::string_view value);
  /// Stores `token` with the transaction, in the consumer group that is named like the transactional id.
  void add_receipt(const std::string& token);
  /// If this throws, the message says whether the outcome is known.
  void commit();

  /// The token of the last transaction that was committed with one, or "".
  std::string last_receipt();

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

/// Warns of each setting that librdkafka does not know, as Kafka's own client does.
void warn_of_unknown(const Settings& settings);

}  // namespace ladle::kafka
