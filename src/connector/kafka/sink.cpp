#include "connector/kafka/sink.h"

#include <algorithm>
#include <cctype>

#include "connector/formats.h"
#include "connector/kafka/producer.h"
#include "connector/outbox.h"
#include "connector/text_columns.h"
#include "core/digest.h"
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

/// Rows wait in an outbox until all have been read. So a bad value or a lost database reaches not even the consumers
/// that read uncommitted messages, and the transaction, which holds up the others, lasts only as long as the sending.
class TopicSink final : public Sink {
 public:
  TopicSink(Spec spec, WriteRequest request, std::stop_token stop)
      : spec_(std::move(spec)), request_(std::move(request)), stop_(std::move(stop)) {
    // A row is sent again when it changes, and consumers know it by its key.
    if (request_.upkeep && spec_.key.empty()) spec_.key = request_.source.primary_key;
    if (request_.upkeep && request_.upkeep->is_history) spec_.form = MessageForm::kEvent;
  }

  Demand demand() override { return {.takes_lines = spec_.form == MessageForm::kLine}; }

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    const bool is_json = spec_.form == MessageForm::kJson || spec_.form == MessageForm::kEvent;
    const TypeSystem types = is_json ? TypeSystem::kLogical : spec_.format.types;
    const Schema stored =
        spec_.form == MessageForm::kLine ? make_format(spec_.format)->stored_as(offered) : text_columns(offered, types);
    const std::vector<size_t> key = named_columns(stored, spec_.key, "--kafka-key");
    connect();
    return {.stored = stored,
            .details = pack(MessageDetails{.form = spec_.form,
                                           .format = spec_.format,
                                           .offered = offered,
                                           .stored = stored,
                                           .key = key,
                                           .limit = limit_,
                                           .event_source = request_.upkeep.value_or(Upkeep()).event_source}),
            .open = [this](const Packed& details, const TaskContext& context) {
              return open_message_writer(details, context, &outbox_);
            }};
  }

  std::string adopt(const Packed& staged, const Location& exchange) override {
    if (const auto name = unpack<std::string>(staged); !name.empty()) outbox_.add_saved(exchange.child(name));
    return "";
  }

  CommitResult commit() override {
    if (!producer_) return {};
    has_begun_ = true;
    const std::string token = request_.issue_token ? request_.issue_token(address_) : "";
    producer_->begin();
    if (!token.empty()) producer_->add_receipt(token);
    for (const uint64_t block : outbox_.blocks()) send(*producer_, block);
    producer_->commit();
    return {};
  }

  bool can_start_over() const override { return !has_begun_; }

 private:
  void connect() {
    Settings settings = read_settings(spec_.access);
    warn_of_unknown(settings);
    Properties& library = settings.library;
    const auto given_id = library.get("transactional.id");
    const std::string id = given_id
                               ? *given_id + spec_.id_suffix
                               : fmt::format("ladle-{}-{:016x}", spec_.topic, stable_digest(request_.source.identity));
    const TopicFacts topic = describe(settings);
    partitions_ = topic.partitions;
    const int64_t batch_limit = topic.largest_batch.value_or(kUsualLimit);
    limit_ = std::clamp(library.integer("message.max.bytes").value_or(batch_limit), kLeastLimit, kQueueBytes);
    if (request_.is_rehearsal) return;

    library.set("transactional.id", id);
    library.set("message.max.bytes", std::to_string(limit_));
    const int64_t batch = library.integer("batch.size").value_or(kUsualBatch);
    library.set("batch.size", std::to_string(std::max<int64_t>(1, std::min(batch, batch_limit - kEnvelope))));
    if (spec_.format.codec != Codec::kNone) library.set("compression.type", compression_type(spec_.format.codec));
    producer_.emplace(settings, spec_.topic, stop_);

    address_ = kScheme;
    for (const std::string& part : {library.get("bootstrap.servers").value_or(""), spec_.topic, id,
                                    spec_.access.config_file, spec_.access.jaas_file})
      address_ += http::percent_encode(part, ":,") + "/";
  }

  // The size of its batches must be known before a producer is made, so another one asks.
  TopicFacts describe(Settings settings) const {
    settings.library.set("transactional.id", "");
    if (request_.is_rehearsal) settings.library.set("allow.auto.create.topics", "false");
    const std::optional<TopicFacts> topic = Producer(settings, spec_.topic, stop_).describe_topic();
    if (!topic && !request_.is_rehearsal)
      fail(ErrorKind::kUsage, "Kafka has no topic '{}', and does not create it on request.", spec_.topic);
    return topic.value_or(TopicFacts{});
  }

  void send(Producer& producer, uint64_t block) const {
    throw_if_stopped(stop_);
    // As in Sqoop 2, its lines stay in their task's order, in one partition.
    const uint64_t own_partition =
        (stable_digest(request_.source.identity) + Outbox::task_of(block)) % std::max(partitions_, 1);
    const int partition =
        spec_.form == MessageForm::kLine && spec_.key.empty() ? static_cast<int>(own_partition) : kAnyPartition;
    const ByteBuffer records = outbox_.read(block);
    for (std::string_view rest = records.view(); !rest.empty();) {
      const auto head = load_little<MessageHead>(rest.begin());
      const std::string_view key = rest.substr(sizeof head, std::max(head.key_size, 0));
      const std::string_view value = rest.substr(sizeof head + key.size(), std::max(head.value_size, 0));
      producer.send(partition, head.key_size < 0 ? std::nullopt : std::optional(key),
                    head.value_size < 0 ? std::string_view() : value);
      rest = {value.end(), rest.end()};
    }
  }

  Spec spec_;
  WriteRequest request_;
  std::stop_token stop_;
  int partitions_ = 1;
  int64_t limit_ = kUsualLimit;
  std::string address_;
  bool has_begun_ = false;
  Outbox outbox_;
  std::optional<Producer> producer_;  // None in a rehearsal.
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

std::unique_ptr<Sink> open_sink(Spec spec, WriteRequest request, const std::stop_token& stop) {
  return std::make_unique<TopicSink>(std::move(spec), std::move(request), stop);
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
