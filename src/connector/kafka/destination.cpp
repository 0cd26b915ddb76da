#include "connector/kafka/destination.h"

#include <algorithm>
#include <cctype>

#include "connector/kafka/messages.h"
#include "connector/kafka/producer.h"
#include "connector/outbox.h"
#include "connector/text_columns.h"
#include "core/error.h"
#include "storage/http/client.h"

namespace ladle::kafka {
namespace {

constexpr size_t kLongestTopic = 249;
// Kafka's default for max.message.bytes.
constexpr int64_t kUsualLimit = 1'048'588;
constexpr int64_t kUsualBatch = 1'000'000;
// The least that librdkafka takes for a limit.
constexpr int64_t kLeastLimit = 1'000;
// What a batch of one message takes beside its key and value.
constexpr int64_t kEnvelope = 100;
constexpr Misfit kTooLongForTopic{.loss = Loss::kInvalid};

/// In the outbox, a message's key and then its value follow this.
struct MessageHead {
  int32_t key_size;  // -1 for none.
  int32_t value_size;
};

// FNV-1a, since the result must stay the same in every release.
uint64_t origin_digest(std::string_view origin) {
  uint64_t digest = 0xCBF29CE484222325;
  for (const unsigned char byte : origin) digest = (digest ^ byte) * 0x100000001B3;
  return digest;
}

class MessageWriter final : public TaskWriter {
 public:
  MessageWriter(Outbox& outbox, int task, RowPrinter keys, RowPrinter values, int64_t limit)
      : outbox_(outbox, task), print_keys_(std::move(keys)), print_values_(std::move(values)), limit_(limit) {}

  void write(const Batch& batch, LossLog& losses) override {
    if (batch.rows == 0) return;
    const Array values = print_values_(batch, losses, result_.quoted);
    const Array keys = print_keys_ ? print_keys(batch) : Array();
    for (int64_t row = 0; row < batch.rows; ++row) {
      const bool has_key = print_keys_ && !keys.is_null(row);
      const std::string_view key = has_key ? keys.bytes(row) : "";
      const std::string_view value = values.bytes(row);
      const int64_t size = std::ssize(key) + std::ssize(value);
      if (size + kEnvelope > limit_) [[unlikely]] {
        losses.report(0, row, kTooLongForTopic,
                      fmt::format("the message has {} bytes, and the most is {}. The topic's max.message.bytes or -D "
                                  "kafka.max.request.size sets that, up to {} MB.",
                                  with_commas(size), with_commas(limit_ - kEnvelope), kQueueBytes >> 20));
        continue;
      }
      const MessageHead head{.key_size = has_key ? static_cast<int32_t>(key.size()) : -1,
                             .value_size = static_cast<int32_t>(value.size())};
      ByteBuffer& records = outbox_.records();
      records.commit(put(put(store_little(records.reserve(sizeof head + size), head), key), value));
      outbox_.end_record();
      result_.bytes += size;
    }
    result_.rows += batch.rows;
  }

  TaskResult close() override {
    outbox_.seal();
    return result_;
  }

 private:
  // The value holds the key's columns too, and reports what is wrong with them.
  Array print_keys(const Batch& batch) {
    LossLog ignored;
    int64_t quoted = 0;
    return print_keys_(batch, ignored, quoted);
  }

  Outbox::Writer outbox_;
  RowPrinter print_keys_;
  RowPrinter print_values_;
  int64_t limit_;
  TaskResult result_;
};

/// Rows wait in an outbox until all have been read. So a bad value or a lost database reaches not even the consumers
/// that read uncommitted messages, and the transaction, which holds up the others, lasts only as long as the sending.
class TopicSink final : public Sink {
 public:
  TopicSink(Spec spec, Delivery delivery, std::stop_token stop)
      : spec_(std::move(spec)), delivery_(std::move(delivery)), stop_(std::move(stop)) {}

  Schema prepare(const Schema& offered) override {
    offered_ = offered;
    stored_ = spec_.lines ? spec_.lines->stored_as(offered)
                          : text_columns(offered, spec_.json ? TypeSystem::kLogical : delivery_.files.format.types);
    key_ = named_columns(stored_, spec_.key, "--kafka-key");
    connect();
    return stored_;
  }

  std::unique_ptr<TaskWriter> open_writer(int task) override {
    const FormatOptions& format = delivery_.files.format;
    RowPrinter values = spec_.json ? json_printer(offered_, stored_) : RowPrinter();
    if (!values) values = spec_.lines ? line_printer(stored_, *spec_.lines) : text_printer(stored_, format);
    RowPrinter keys = key_.empty() ? RowPrinter() : key_printer(stored_, key_, spec_.json ? "UTC" : format.zone);
    return std::make_unique<MessageWriter>(outbox_, task, std::move(keys), std::move(values), limit_);
  }

  void commit() override {
    if (!producer_) return;
    has_begun_ = true;
    const std::string token = delivery_.receipt ? delivery_.receipt(address_).token : "";
    producer_->begin();
    if (!token.empty()) producer_->add_receipt(token);
    for (const uint64_t parcel : outbox_.parcels()) send(*producer_, parcel);
    producer_->commit();
  }

  bool can_start_over() const override { return !has_begun_; }

 private:
  void connect() {
    Settings settings = read_settings(spec_.access);
    warn_of_unknown(settings);
    Properties& library = settings.library;
    const auto given_id = library.get("transactional.id");
    const std::string id = given_id ? *given_id + spec_.id_suffix
                                    : fmt::format("ladle-{}-{:016x}", spec_.topic, origin_digest(spec_.origin));
    const TopicFacts topic = describe(settings);
    partitions_ = topic.partitions;
    const int64_t batch_limit = topic.largest_batch.value_or(kUsualLimit);
    limit_ = std::clamp(library.integer("message.max.bytes").value_or(batch_limit), kLeastLimit, kQueueBytes);
    if (delivery_.rehearsal) return;

    library.set("transactional.id", id);
    library.set("message.max.bytes", std::to_string(limit_));
    const int64_t batch = library.integer("batch.size").value_or(kUsualBatch);
    library.set("batch.size", std::to_string(std::max<int64_t>(1, std::min(batch, batch_limit - kEnvelope))));
    if (delivery_.files.format.codec != Codec::kNone)
      library.set("compression.type", compression_type(delivery_.files.format.codec));
    producer_.emplace(settings, spec_.topic, stop_);

    address_ = kScheme;
    for (const std::string& part : {library.get("bootstrap.servers").value_or(""), spec_.topic, id,
                                    spec_.access.config_file, spec_.access.jaas_file})
      address_ += http::percent_encode(part, ":,") + "/";
  }

  // The size of its batches must be known before a producer is made, so another one asks.
  TopicFacts describe(Settings settings) const {
    settings.library.set("transactional.id", "");
    if (delivery_.rehearsal) settings.library.set("allow.auto.create.topics", "false");
    const std::optional<TopicFacts> topic = Producer(settings, spec_.topic, stop_).describe_topic();
    if (!topic && !delivery_.rehearsal)
      fail(ErrorKind::kUsage, "Kafka has no topic '{}', and does not create it on request.", spec_.topic);
    return topic.value_or(TopicFacts{});
  }

  void send(Producer& producer, uint64_t parcel) const {
    throw_if_stopped(stop_);
    const uint64_t own_partition = (origin_digest(spec_.origin) + Outbox::task_of(parcel)) % std::max(partitions_, 1);
    const int partition = spec_.partition_per_task && key_.empty() ? static_cast<int>(own_partition) : kAnyPartition;
    const ByteBuffer records = outbox_.read(parcel);
    for (std::string_view rest = records.view(); !rest.empty();) {
      const auto head = load_little<MessageHead>(rest.begin());
      const std::string_view key = rest.substr(sizeof head, std::max(head.key_size, 0));
      const std::string_view value = rest.substr(sizeof head + key.size(), head.value_size);
      producer.send(partition, head.key_size < 0 ? std::nullopt : std::optional(key), value);
      rest = {value.end(), rest.end()};
    }
  }

  Spec spec_;
  Delivery delivery_;
  std::stop_token stop_;
  Schema offered_;
  Schema stored_;
  std::vector<size_t> key_;
  int partitions_ = 1;
  int64_t limit_ = kUsualLimit;
  std::string address_;
  bool has_begun_ = false;
  Outbox outbox_;
  std::optional<Producer> producer_;  // None in a rehearsal.
};

class TopicDestination final : public Destination {
 public:
  explicit TopicDestination(Spec spec) : spec_(std::move(spec)) { check_topic(spec_.topic); }

  std::string shown() const override { return "the Kafka topic " + spec_.topic; }
  std::unique_ptr<Sink> open(Delivery delivery, const std::stop_token& stop) const override {
    return std::make_unique<TopicSink>(spec_, std::move(delivery), stop);
  }

 private:
  Spec spec_;
};

}  // namespace

void check_topic(std::string_view topic) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; };
  if (topic.empty() || topic.size() > kLongestTopic || topic == "." || topic == ".." ||
      !std::ranges::all_of(topic, is_allowed)) {
    fail(ErrorKind::kUsage, "A Kafka topic's name is up to {} letters, digits, '.', '_' and '-', which '{}' is not.",
         kLongestTopic, topic);
  }
}

std::string_view compression_type(Codec codec) {
  switch (codec) {
    case Codec::kNone: return "none";
    case Codec::kGzip: return "gzip";
    case Codec::kSnappy: return "snappy";
    case Codec::kLz4: return "lz4";
    case Codec::kZstd: return "zstd";
    default: fail(ErrorKind::kUsage, "For Kafka, --compression-codec takes gzip, snappy, lz4, zstd or none.");
  }
}

std::shared_ptr<const Destination> make_destination(Spec spec) {
  return std::make_shared<TopicDestination>(std::move(spec));
}

bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop) {
  std::vector<std::string> parts = split(address.substr(kScheme.size()), '/');
  if (parts.size() < 5) fail(ErrorKind::kData, "The job's record of its last commit to Kafka is damaged.");
  if (stop.stop_requested()) fail(ErrorKind::kCancelled, "Kafka has not been asked how the transaction ended.");
  for (std::string& part : parts) part = percent_decode(part);
  Settings settings =
      read_settings({.brokers = parts[0], .config_file = parts[3], .jaas_file = parts[4], .properties = properties});
  settings.library.set("transactional.id", parts[2]);
  return Producer(settings, parts[1], stop).last_receipt() == token;
}

}  // namespace ladle::kafka
