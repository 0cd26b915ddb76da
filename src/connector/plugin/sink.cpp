#include "connector/plugin/sink.h"

#include <mutex>
#include <ranges>

#include "connector/text_columns.h"
#include "format/json_values.h"
#include "format/stored_types.h"

namespace ladle::plugin {
namespace {

const Column& key_column() {
  static const Column column{.name = "_key"};
  return column;
}

/// Puts each value in the form that the plug-in wants, after any key.
class Presenter final : public LaneWriter {
 public:
  struct Shared {
    Values values = Values::kArrow;
    std::string zone;
    Schema offered;
    Schema stored;
    std::optional<RowKeys> keys;
    /// Thread-safe.
    std::function<void(const Batch&)> deliver;
  };

  Presenter(Shared& shared, int lane) : shared_(shared), key_texts_(shared.stored.size()) {
    for (const auto& [offered, stored] : std::views::zip(shared.offered, shared.stored)) {
      printers_.push_back(make_printer(stored, Zone(shared.zone)));
      if (shared.values == Values::kArrow) {
        presenters_.emplace_back(std::bind_front(within_calendar, stored));
      } else {
        presenters_.push_back(shared.values == Values::kText ? printers_.back() : make_json_speller(offered, stored));
      }
    }
    if (shared.keys) keys_.emplace(*shared.keys, lane);
  }

  void write(const Batch& batch, LossLog& losses) override {
    Batch sent{.rows = batch.rows};
    if (keys_ && shared_.keys) sent.columns.push_back(keys_of(shared_.keys->columns(), *keys_, batch, losses));
    for (size_t i = 0; i < presenters_.size(); ++i)
      sent.columns.push_back(presenters_[i](batch.columns[i], {.log = &losses, .column = i}));
    shared_.deliver(sent);
    result_ += {.rows = batch.rows, .bytes = static_cast<int64_t>(sent.memory())};
  }

  TaskResult close() override {
    if (keys_) keys_->close();
    return result_;
  }

 private:
  Array keys_of(std::span<const size_t> columns, RowKeys::Lane& lane, const Batch& batch, LossLog& losses) {
    // The column's own conversion counts what is lost.
    LossLog counted_anyway({}, 0);
    for (const size_t i : columns)
      key_texts_[i] = printers_[i](batch.columns[i], {.log = &counted_anyway, .column = i});
    ArrayBuilder keys(key_column(), batch.rows);
    for (int64_t row = 0; row < batch.rows; ++row) keys.set_bytes(row, lane.take(key_texts_, row, losses).value_or(""));
    return keys.finish();
  }

  Shared& shared_;
  std::vector<Converter> printers_;
  std::vector<Converter> presenters_;
  std::optional<RowKeys::Lane> keys_;
  std::vector<Array> key_texts_;
  TaskResult result_;
};

class PluginWriter final : public Writer {
 public:
  explicit PluginWriter(Presenter::Shared& shared) : shared_(shared) {}

  std::unique_ptr<LaneWriter> open_lane(int lane) override { return std::make_unique<Presenter>(shared_, lane); }
  Staged close() override { return {}; }

 private:
  Presenter::Shared& shared_;
};

class PluginSink final : public Sink {
 public:
  PluginSink(SinkSpec spec, WriteRequest request, std::stop_token stop)
      : spec_(std::move(spec)),
        request_(std::move(request)),
        stop_(std::move(stop)),
        conversation_(spec_.launch, stop_) {
    constexpr std::array kModes = {"create", "replace", "append"};
    const bool cannot_replace = request_.mode == TargetMode::kReplace && !spec_.abilities.replaces;
    conversation_.call("open", {{"mode", cannot_replace ? "append" : kModes.at(std::to_underlying(request_.mode))},
                                {"merge_key", request_.key}});
    conversation_.reply([this](const Json& said) {
      for (const std::string& name : said.value("columns", std::vector<std::string>()))
        expected_.push_back({.name = name});
      if (said.contains("key")) request_.source.primary_key = said.at("key");
      if (said.contains("empty") || spec_.abilities.merges) is_empty_ = said.value("empty", false);
    });
  }

  Demand demand() override {
    Demand demand;
    if (!expected_.empty()) demand.columns = expected_;
    if (is_empty_) demand.starts_empty = [is_empty = *is_empty_] { return is_empty; };
    return demand;
  }

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    const Values values = shared_.values = spec_.abilities.values;
    shared_.zone = spec_.format.zone;
    shared_.offered = offered;
    shared_.stored = values == Values::kArrow
                         ? offered
                         : text_columns(offered, values == Values::kText ? spec_.format.types : TypeSystem::kLogical);
    if (spec_.keys) shared_.keys.emplace(*spec_.keys, shared_.stored, request_);
    shared_.deliver = [this](const Batch& batch) { deliver(batch); };
    if (!request_.is_rehearsal) open_stream();
    return {.stored = shared_.stored, .open = [this](const Packed& /*details*/, const TaskContext& /*context*/) {
              return std::make_unique<PluginWriter>(shared_);
            }};
  }

  CommitResult commit() override {
    if (shared_.keys) shared_.keys->settle_duplicates(stop_);
    if (request_.is_rehearsal) return {};
    stream_->finish();
    if (spec_.abilities.is_atomic) conversation_.confirm_rows(rows_);
    throw_if_stopped(stop_);
    const std::string token = promise();
    has_begun_to_commit_ = true;
    try {
      if (!spec_.abilities.is_atomic) send_held_rows();
      conversation_.call("commit", {{"token", token}});
      conversation_.reply();
    } catch (const Error& error) {
      fail(error.kind(), "{} {}", error.what(), what_is_left(!token.empty()));
    }
    return {};
  }

  bool can_start_over() const override { return !has_begun_to_commit_; }

 private:
  void deliver(const Batch& batch) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    rows_ += batch.rows;
    try {
      if (stream_) stream_->write(batch);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  std::vector<std::string> key_names() const {
    if (!shared_.keys) return request_.source.primary_key;
    const auto name = [this](size_t i) { return shared_.stored[i].name; };
    return {std::from_range, shared_.keys->columns() | std::views::transform(name)};
  }

  void announce_rows() { conversation_.call("write", {{"columns", names_of(shared_.stored)}, {"key", key_names()}}); }

  void open_stream() {
    Schema sent = shared_.stored;
    for (Column& column : sent) column.kind = shared_.values == Values::kArrow ? column.kind : Kind::kString;
    if (shared_.keys) sent.insert(sent.begin(), key_column());
    if (spec_.abilities.is_atomic) announce_rows();
    stream_ = from_part<ipc::Streams>().open_writer(sent, [this](std::string_view bytes) {
      if (spec_.abilities.is_atomic) {
        conversation_.send(bytes);
      } else {
        holder_.records().append(bytes);
        holder_.end_record();
      }
    });
  }

  void send_held_rows() {
    holder_.seal();
    announce_rows();
    for (const uint64_t block : held_.blocks()) conversation_.send(held_.read(block).view());
    conversation_.confirm_rows(rows_);
  }

  // Issues the saved job's commit token. A keyed sink can do without: a row that it gets twice is there once.
  std::string promise() const {
    if (!request_.issue_token) return "";
    if (spec_.abilities.keeps_tokens) return request_.issue_token(spec_.address);
    if (!shared_.keys) request_.issue_token(std::string(kKeepsNoToken));
    return "";
  }

  std::string_view what_is_left(bool has_token) const {
    if (has_token) return "This was during the commit: the job's next run will find out whether the rows are in.";
    if (shared_.keys) return "The target may have some of the rows, and running the command again writes them all.";
    return "This was during the commit: see which rows are in before running it again.";
  }

  SinkSpec spec_;
  WriteRequest request_;
  std::stop_token stop_;
  Conversation conversation_;
  Schema expected_;
  std::optional<bool> is_empty_;
  Presenter::Shared shared_;
  Outbox held_;
  Outbox::Writer holder_{held_, 0};

  std::mutex mutex_;
  /// Null in a rehearsal.
  std::unique_ptr<ipc::StreamWriter> stream_;
  /// A lane must not write on where another has broken off.
  std::exception_ptr failure_;
  int64_t rows_ = 0;
  bool has_begun_to_commit_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_sink(SinkSpec spec, WriteRequest request, const std::stop_token& stop) {
  return std::make_unique<PluginSink>(std::move(spec), std::move(request), stop);
}

}  // namespace ladle::plugin
