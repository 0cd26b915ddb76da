#include "connector/kafka/producer.h"

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <span>

#include "catalog/hive/kerberos.h"
#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "core/stopwatch.h"

namespace ladle::kafka {
namespace {

// Milliseconds: the longest that a request to stop goes unnoticed, and the waits for one answer and for an abort.
constexpr int kSlice = 200;
constexpr int kLongestAsk = 5'000;
constexpr int kAbortWait = 5'000;
// Seconds: for brokers that all refuse the first connection, for those that stay silent, and for a topic's creation.
constexpr double kRefusedWait = 3;
constexpr double kSilentWait = 30;
constexpr double kCreationWait = 5;

constexpr auto kDefaultSettings = std::to_array<std::pair<const char*, const char*>>({
    {"client.id", "ladle"},
    {"delivery.timeout.ms", "120000"},
    // The most that a broker allows unless it is told otherwise.
    {"transaction.timeout.ms", "900000"},
    {"linger.ms", "20"},
    {"retry.backoff.ms", "20"},
    // A key then goes to the partition that Java's producer would choose.
    {"partitioner", "murmur2_random"},
    {"enable.metrics.push", "false"},
    {"socket.nagle.disable", "true"},
    {"delivery.report.only.error", "true"},
});

using Configuration = Handle<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using CallError = Handle<rd_kafka_error_t, rd_kafka_error_destroy>;
using Event = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;
using Metadata = Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using Partitions = Handle<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Reason = std::array<char, 512>;

// Returns false for a name that librdkafka does not know.
bool configure(rd_kafka_conf_t* configuration, const std::string& name, const std::string& value) {
  Reason reason{};
  const auto result = rd_kafka_conf_set(configuration, name.c_str(), value.c_str(), reason.data(), reason.size());
  if (result == RD_KAFKA_CONF_INVALID) fail(ErrorKind::kUsage, "Kafka's setting {} is wrong: {}.", name, reason.data());
  return result == RD_KAFKA_CONF_OK;
}

}  // namespace

class Producer::Client {
 public:
  Client(const Settings& settings, std::string topic, std::stop_token stop)
      : topic_name_(std::move(topic)),
        brokers_(settings.library.get("bootstrap.servers").value_or("")),
        id_(settings.library.get("transactional.id").value_or("")),
        patience_(settings.library.integer("delivery.timeout.ms").value_or(120'000) / 1e3),
        may_create_(settings.library.flag("allow.auto.create.topics", true)),
        stop_(std::move(stop)),
        tickets_({.login = hive::Login::kKerberos, .user = settings.principal, .keytab = settings.keytab}) {
    Configuration configuration = make_configuration(settings);
    Reason reason{};
    handle_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, configuration.get(), reason.data(), reason.size()));
    if (!handle_) fail(ErrorKind::kUsage, "Kafka's settings cannot be used: {}.", reason.data());
    std::ignore = configuration.release();
    await_broker();
    if (!id_.empty()) persist([&] { return rd_kafka_init_transactions(handle_.get(), kSlice); });
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  ~Client() {
    if (in_transaction_) {
      rd_kafka_purge(handle_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
      const CallError ignored(rd_kafka_abort_transaction(handle_.get(), kAbortWait));
    }
    topic_.reset();
    handle_.reset();
  }

  std::optional<TopicFacts> describe_topic() {
    for (const Stopwatch waited;; rd_kafka_poll(handle_.get(), kSlice / 4)) {
      const Metadata metadata = ask_metadata(topic(), kLongestAsk);
      const auto code = metadata && metadata->topic_cnt > 0 ? metadata->topics->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return TopicFacts{.partitions = metadata->topics->partition_cnt, .largest_batch = largest_batch()};
      if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
        if (!may_create_ || waited.seconds() > kCreationWait) return std::nullopt;
      } else if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || waited.seconds() > kSilentWait) {
        refuse(code, rd_kafka_err2str(code));
      }
    }
  }

  void begin() {
    persist([&] { return rd_kafka_begin_transaction(handle_.get()); });
    in_transaction_ = true;
  }

  void send(int partition, std::optional<std::string_view> key, std::string_view value) {
    // The library only copies from the value, though its declaration does not say so.
    while (rd_kafka_produce(topic(), partition, RD_KAFKA_MSG_F_COPY, const_cast<char*>(value.begin()), value.size(),
                            key ? key->begin() : nullptr, key ? key->size() : 0, nullptr) != 0) {
      const rd_kafka_resp_err_t code = rd_kafka_last_error();
      check_deliveries(2);
      if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) continue;
      // A transaction that has failed takes no more messages, and the reports on those before tell why.
      if (code == RD_KAFKA_RESP_ERR__STATE) flush();
      refuse(code, rd_kafka_err2str(code));
    }
  }

  void add_receipt(const std::string& token) {
    const Partitions offsets = receipt_partition();
    offsets->elems->offset = 0;
    offsets->elems->metadata = strdup(token.c_str());
    offsets->elems->metadata_size = token.size();
    const Handle<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
        rd_kafka_consumer_group_metadata_new(id_.c_str()));
    has_receipt_ = true;
    persist(
        [&] { return rd_kafka_send_offsets_to_transaction(handle_.get(), offsets.get(), group.get(), kLongestAsk); });
  }

  void commit() {
    flush();
    for (const Stopwatch waited;;) {
      const CallError error(rd_kafka_commit_transaction(handle_.get(), kLongestAsk));
      if (!error) break;
      if (rd_kafka_error_is_retriable(error.get()) == 0)
        refuse(rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
      if (waited.seconds() < patience_) continue;
      in_transaction_ = false;
      fail(ErrorKind::kTransient,
           "Kafka at {} did not answer the commit, so the topic '{}' has either all of the rows or none.", brokers_,
           topic_name_);
    }
    in_transaction_ = false;
  }

  std::string last_receipt() {
    has_receipt_ = true;
    const Partitions wanted = receipt_partition();
    const Handle<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> question(
        rd_kafka_ListConsumerGroupOffsets_new(id_.c_str(), wanted.get()));
    for (const Stopwatch waited;; rd_kafka_poll(handle_.get(), kSlice / 4)) {
      const Event reply =
          administer(RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, [&](auto* options, rd_kafka_queue_t* queue) {
            // A commit that is still taking effect then gives an error, rather than the token before it.
            const CallError unset(rd_kafka_AdminOptions_set_require_stable_offsets(options, 1));
            auto* questions = question.get();
            rd_kafka_ListConsumerGroupOffsets(handle_.get(), &questions, 1, options, queue);
          });
      std::string token;
      const rd_kafka_resp_err_t code = read_receipt(reply.get(), token);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return token;
      if (!missing_right(code).empty() || waited.seconds() > patience_) refuse(code, rd_kafka_err2str(code));
    }
  }

 private:
  Configuration make_configuration(const Settings& settings) {
    Configuration configuration(rd_kafka_conf_new());
    rd_kafka_conf_t* const raw = configuration.get();
    for (const auto& [name, value] : kDefaultSettings) configure(raw, name, value);
    configure(raw, "queue.buffering.max.kbytes", std::to_string(kQueueBytes >> 10));
    for (const auto& [name, value] : settings.library.entries()) {
      if (name != "transactional.id" || !value.empty()) configure(raw, name, value);
    }
    // The library wants no message to outlive its transaction.
    if (const auto longest = settings.library.integer("transaction.timeout.ms"); longest && *longest < patience_ * 1e3)
      configure(raw, "delivery.timeout.ms", std::to_string(*longest));
    rd_kafka_conf_set_opaque(raw, this);
    rd_kafka_conf_set_log_cb(raw, [](const rd_kafka_t*, int, const char*, const char* line) { log::debug(line); });
    rd_kafka_conf_set_error_cb(raw, [](rd_kafka_t*, int code, const char* reason, void* self) {
      static_cast<Client*>(self)->note_error(static_cast<rd_kafka_resp_err_t>(code), reason);
    });
    rd_kafka_conf_set_dr_msg_cb(raw, [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      rd_kafka_resp_err_t& first = static_cast<Client*>(self)->undelivered_;
      // Once one message has failed, the library purges the others.
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && (first == RD_KAFKA_RESP_ERR_NO_ERROR || is_purge(first)))
        first = message->err;
    });
    rd_kafka_conf_interceptor_add_on_new(raw, "ladle", &Client::watch_threads, this);
    return configuration;
  }

  static bool is_purge(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
  }

  // Logins happen on the library's own threads, so each of those must be given the keytab's tickets.
  static rd_kafka_resp_err_t watch_threads(rd_kafka_t* handle, const rd_kafka_conf_t*, void* self, char*, size_t) {
    static thread_local std::shared_ptr<void> tickets;
    rd_kafka_interceptor_add_on_thread_exit(
        handle, "ladle",
        [](rd_kafka_t*, rd_kafka_thread_type_t, const char*, void*) {
          tickets.reset();
          return RD_KAFKA_RESP_ERR_NO_ERROR;
        },
        self);
    return rd_kafka_interceptor_add_on_thread_start(
        handle, "ladle",
        [](rd_kafka_t*, rd_kafka_thread_type_t, const char*, void* client) {
          tickets = static_cast<Client*>(client)->tickets_.use();
          return RD_KAFKA_RESP_ERR_NO_ERROR;
        },
        self);
  }

  void note_error(rd_kafka_resp_err_t code, const char* reason) {
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      all_refused_ = true;
    } else if (!login_failed_) {
      complaint_ = reason;
      login_failed_ = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    }
  }

  rd_kafka_topic_t* topic() {
    if (!topic_) topic_.reset(rd_kafka_topic_new(handle_.get(), topic_name_.c_str(), nullptr));
    if (!topic_) refuse(rd_kafka_last_error(), rd_kafka_err2str(rd_kafka_last_error()));
    return topic_.get();
  }

  // With no topic it asks only for the brokers. Null if none answers in time.
  Metadata ask_metadata(rd_kafka_topic_t* about, int milliseconds) {
    throw_if_stopped(stop_);
    const rd_kafka_metadata_t* metadata = nullptr;
    rd_kafka_metadata(handle_.get(), 0, about, &metadata, milliseconds);
    rd_kafka_poll(handle_.get(), 0);
    return Metadata(metadata);
  }

  void await_broker() {
    const Stopwatch waited;
    for (int wait = kSlice; !ask_metadata(nullptr, wait); wait = std::min(wait + kSlice, kLongestAsk)) {
      if (login_failed_ && (all_refused_ || waited.seconds() > kRefusedWait))
        fail(ErrorKind::kUsage, "Cannot log in to Kafka: {}.", complaint_);
      if (waited.seconds() > (all_refused_ ? kRefusedWait : kSilentWait)) {
        fail(ErrorKind::kTransient, "No answer from Kafka at {}: {}.", brokers_,
             complaint_.empty() ? "it is silent" : complaint_);
      }
    }
    complaint_.clear();
    login_failed_ = false;
  }

  // Repeats one of the library's transactional calls, each of which goes on where it timed out.
  void persist(const std::function<rd_kafka_error_t*()>& call) {
    for (const Stopwatch waited; const CallError error{call()};) {
      rd_kafka_poll(handle_.get(), 0);
      if (rd_kafka_error_is_retriable(error.get()) == 0 || waited.seconds() > patience_)
        refuse(rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
      throw_if_stopped(stop_);
    }
  }

  void check_deliveries(int milliseconds) {
    rd_kafka_poll(handle_.get(), milliseconds);
    throw_if_stopped(stop_);
    Reason reason{};
    if (const auto fatal = rd_kafka_fatal_error(handle_.get(), reason.data(), reason.size()))
      refuse(fatal, reason.data());
    if (is_purge(undelivered_)) {
      // A transaction that has lost messages cannot be committed, and trying is the only way to learn the cause.
      const CallError cause(rd_kafka_commit_transaction(handle_.get(), kLongestAsk));
      if (cause) refuse(rd_kafka_error_code(cause.get()), rd_kafka_error_string(cause.get()));
    }
    if (undelivered_ != RD_KAFKA_RESP_ERR_NO_ERROR) refuse(undelivered_, rd_kafka_err2str(undelivered_));
  }

  void flush() {
    while (rd_kafka_flush(handle_.get(), kSlice) != RD_KAFKA_RESP_ERR_NO_ERROR) check_deliveries(0);
    check_deliveries(0);
  }

  Event administer(rd_kafka_admin_op_t operation,
                   const std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& ask) {
    throw_if_stopped(stop_);
    const Handle<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(handle_.get()));
    const Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
        rd_kafka_AdminOptions_new(handle_.get(), operation));
    Reason reason{};
    rd_kafka_AdminOptions_set_request_timeout(options.get(), kLongestAsk, reason.data(), reason.size());
    ask(options.get(), queue.get());
    return Event(rd_kafka_queue_poll(queue.get(), -1));
  }

  std::optional<int64_t> largest_batch() {
    const Handle<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic_name_.c_str()));
    const Event reply = administer(RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, [&](auto* options, rd_kafka_queue_t* queue) {
      auto* resources = resource.get();
      rd_kafka_DescribeConfigs(handle_.get(), &resources, 1, options, queue);
    });
    if (rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
    size_t count = 0;
    const auto** answers = rd_kafka_DescribeConfigs_result_resources(reply.get(), &count);
    if (count == 0) return std::nullopt;
    const auto** entries = rd_kafka_ConfigResource_configs(*answers, &count);
    for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
      const char* value = rd_kafka_ConfigEntry_value(entry);
      if (value != nullptr && std::string_view(rd_kafka_ConfigEntry_name(entry)) == "max.message.bytes")
        return parse_integer<int64_t>(value);
    }
    return std::nullopt;
  }

  Partitions receipt_partition() const {
    Partitions partitions(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(partitions.get(), topic_name_.c_str(), 0);
    return partitions;
  }

  static rd_kafka_resp_err_t read_receipt(rd_kafka_event_t* reply, std::string& token) {
    if (const rd_kafka_resp_err_t code = rd_kafka_event_error(reply)) return code;
    size_t count = 0;
    const auto** groups = rd_kafka_ListConsumerGroupOffsets_result_groups(reply, &count);
    if (count == 0) return RD_KAFKA_RESP_ERR__BAD_MSG;
    if (const rd_kafka_error_t* error = rd_kafka_group_result_error(*groups)) return rd_kafka_error_code(error);
    const rd_kafka_topic_partition_list_t* partitions = rd_kafka_group_result_partitions(*groups);
    if (partitions == nullptr || partitions->cnt == 0) return RD_KAFKA_RESP_ERR__BAD_MSG;
    const rd_kafka_topic_partition_t& partition = *partitions->elems;
    if (partition.metadata != nullptr)
      token.assign(static_cast<const char*>(partition.metadata), partition.metadata_size);
    return partition.err;
  }

  std::string missing_right(rd_kafka_resp_err_t code) const {
    switch (code) {
      case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return fmt::format("{} on the topic '{}'", has_receipt_ ? "Write and Read" : "Write", topic_name_);
      case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return fmt::format("Write on the transactional id '{}'; -D kafka.transactional.id chooses another", id_);
      case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        return fmt::format("Read on the group '{}', in which a saved job records its commits", id_);
      default: return "";
    }
  }

  [[noreturn]] void refuse(rd_kafka_resp_err_t code, std::string_view reason) const {
    if (const std::string right = missing_right(code); !right.empty())
      fail(ErrorKind::kUsage, "Kafka denies this login the right that it needs: {}.", right);
    switch (code) {
      case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
        fail(ErrorKind::kUsage,
             "Kafka allows no transaction this long. Set -D kafka.transaction.timeout.ms to the brokers' "
             "transaction.max.timeout.ms.");
      case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        fail(ErrorKind::kData,
             "The topic '{}' takes no messages this large, and nothing was committed. Set -D kafka.max.request.size to "
             "its max.message.bytes, or raise that.",
             topic_name_);
      case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        fail(ErrorKind::kData,
             "The topic '{}' refused a message, and nothing was committed. A compacted topic needs --kafka-key.",
             topic_name_);
      case RD_KAFKA_RESP_ERR__FENCED:
      case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
      case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
        fail(ErrorKind::kTransient,
             "Kafka aborted the transaction '{}': the same job was started again, or sending took longer than "
             "transaction.timeout.ms.",
             id_);
      default:
        fail(ErrorKind::kTransient, "Kafka at {} failed for the topic '{}', and nothing was committed: {}.", brokers_,
             topic_name_, reason);
    }
  }

  std::string topic_name_;
  std::string brokers_;
  std::string id_;
  double patience_;  // Seconds.
  bool may_create_;
  std::stop_token stop_;
  hive::Tickets tickets_;

  // The library's callbacks set these, on the thread that polls.
  std::string complaint_;
  bool all_refused_ = false;
  bool login_failed_ = false;
  rd_kafka_resp_err_t undelivered_ = RD_KAFKA_RESP_ERR_NO_ERROR;

  bool in_transaction_ = false;
  bool has_receipt_ = false;
  Handle<rd_kafka_t, rd_kafka_destroy> handle_;
  Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
};

Producer::Producer(const Settings& settings, std::string topic, std::stop_token stop)
    : client_(std::make_unique<Client>(settings, std::move(topic), std::move(stop))) {}
Producer::~Producer() = default;

std::optional<TopicFacts> Producer::describe_topic() { return client_->describe_topic(); }
void Producer::begin() { client_->begin(); }
void Producer::send(int partition, std::optional<std::string_view> key, std::string_view value) {
  client_->send(partition, key, value);
}
void Producer::add_receipt(const std::string& token) { client_->add_receipt(token); }
void Producer::commit() { client_->commit(); }
std::string Producer::last_receipt() { return client_->last_receipt(); }

void warn_of_unknown(const Settings& settings) {
  const Configuration trial(rd_kafka_conf_new());
  for (const auto& [name, value] : settings.library.entries()) {
    if (!configure(trial.get(), name, value))
      log::warning(fmt::format("Kafka's setting {:.60} is not known, and has no effect.", name));
  }
}

}  // namespace ladle::kafka
