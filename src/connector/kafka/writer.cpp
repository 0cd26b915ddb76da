#include "connector/kafka/writer.h"

#include "connector/formats.h"
#include "connector/kafka/events.h"
#include "connector/kafka/messages.h"
#include "connector/kafka/producer.h"

namespace ladle::kafka {
namespace {

constexpr Misfit kTooLongForTopic{.loss = Loss::kInvalid};

class MessageLane final : public LaneWriter {
 public:
  MessageLane(Outbox& outbox, int task, MessagePrinters printers, int64_t limit)
      : outbox_(outbox, task), printers_(std::move(printers)), limit_(limit) {}

  void write(const Batch& batch, LossLog& losses) override {
    if (batch.rows == 0) return;
    const Array values = printers_.values(batch, losses, result_.quoted);
    const Array keys = printers_.keys ? print_keys(batch) : Array();
    for (int64_t row = 0; row < batch.rows; ++row) {
      if (values.is_null(row)) continue;
      const bool has_key = printers_.keys && !keys.is_null(row);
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
      const int32_t key_size = has_key ? static_cast<int32_t>(key.size()) : -1;
      add({.key_size = key_size, .value_size = static_cast<int32_t>(value.size())}, key, value);
      if (has_key && printers_.is_deletion && printers_.is_deletion(batch, row))
        add({.key_size = key_size, .value_size = -1}, key, "");
      result_.bytes += size;
    }
    result_.rows += batch.rows;
  }

  TaskResult close() override {
    outbox_.seal();
    return result_;
  }

 private:
  void add(MessageHead head, std::string_view key, std::string_view value) {
    ByteBuffer& records = outbox_.records();
    records.commit(put(put(store_little(records.reserve(sizeof head + key.size() + value.size()), head), key), value));
    outbox_.end_record();
  }

  // The value holds the key's columns too, and reports what is wrong with them.
  Array print_keys(const Batch& batch) const {
    LossLog ignored;
    int64_t quoted = 0;
    return printers_.keys(batch, ignored, quoted);
  }

  Outbox::Writer outbox_;
  MessagePrinters printers_;
  int64_t limit_;
  TaskResult result_;
};

class MessageWriter final : public Writer {
 public:
  MessageWriter(MessageDetails details, TaskContext context, Outbox* shared)
      : details_(std::move(details)),
        context_(std::move(context)),
        outbox_(shared != nullptr ? *shared : own_.emplace()) {
    if (details_.form == MessageForm::kLine) lines_ = make_format(details_.format);
  }

  std::unique_ptr<LaneWriter> open_lane(int lane) override {
    return std::make_unique<MessageLane>(outbox_, context_.number + lane, printers(), details_.limit);
  }

  Staged close() override {
    const std::string name = own_ ? "messages-" + context_.attempt : "";
    if (own_) own_->save(context_.exchange.child(name));
    return {.details = pack(name)};
  }

 private:
  MessagePrinters printers() const {
    if (details_.form == MessageForm::kEvent)
      return event_printers(details_.stored, details_.key, details_.event_source);
    const std::string zone = details_.form == MessageForm::kJson ? "UTC" : details_.format.zone;
    return {.keys = details_.key.empty() ? RowPrinter() : key_printer(details_.stored, details_.key, zone),
            .values = value_printer()};
  }

  RowPrinter value_printer() const {
    if (details_.form == MessageForm::kJson) return json_printer(details_.offered, details_.stored);
    return lines_ ? line_printer(details_.stored, *lines_) : text_printer(details_.stored, details_.format);
  }

  MessageDetails details_;
  TaskContext context_;
  std::optional<Outbox> own_;
  Outbox& outbox_;
  std::unique_ptr<Format> lines_;
};

}  // namespace

std::unique_ptr<Writer> open_message_writer(const Packed& details, const TaskContext& context, Outbox* shared) {
  return std::make_unique<MessageWriter>(unpack<MessageDetails>(details), context, shared);
}

}  // namespace ladle::kafka
