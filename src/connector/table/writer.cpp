#include "connector/table/writer.h"

#include <thread>

#include "connector/row_counter.h"
#include "connector/table/commit_log.h"
#include "connector/table/load_lane.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "db/drivers/drivers.h"
#include "db/fitting.h"
#include "db/row_encoder.h"
#include "engine/bounded_queue.h"

namespace ladle {
namespace {

// Long enough that a statement's round trips are nothing beside it.
constexpr size_t kChunkBytes = size_t{4} << 20;
// The server should not wait long for its first rows.
constexpr size_t kFirstChunkBytes = size_t{256} << 10;
// Rows that come slowly, as under a limit on their rate, must not reach the server in bursts.
constexpr double kLongestGatherSeconds = 1;

class ChunkWriter final : public LaneWriter {
 public:
  /// It loads these `columns` of each batch.
  ChunkWriter(std::vector<size_t> columns, db::RowEncoder encoder, BoundedQueue<LoadChunk>& queue)
      : columns_(std::move(columns)), encoder_(std::move(encoder)), queue_(queue) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    if (batch.rows == 0) return;
    Batch loaded{.rows = batch.rows};
    for (const size_t i : columns_) loaded.columns.push_back(batch.columns[i]);
    if (chunk_.rows() == 0) {
      chunk_.deletes = batch.deletes;
      chunk_.bytes.reserve(limit_ + (limit_ / 4));
      gathering_ = {};
    }
    chunk_.origins.emplace_back(chunk_.rows(), batch.origin);
    encoder_.append(loaded, chunk_.bytes, chunk_.starts);
    result_.rows += batch.rows;
    origin_bytes_ += batch.origin->memory();
    if (weight() >= limit_ || gathering_.seconds() >= kLongestGatherSeconds) send();
  }

  TaskResult close() override {
    if (chunk_.rows() > 0) send();
    return result_;
  }

 private:
  // A record of text is kept whole, however few of its fields are loaded.
  size_t weight() const { return std::max(chunk_.bytes.size(), origin_bytes_ / 2); }

  void send() {
    const size_t bytes = weight();
    result_.bytes += static_cast<int64_t>(chunk_.bytes.size());
    queue_.push(std::exchange(chunk_, {}), bytes);
    origin_bytes_ = 0;
    limit_ = std::min(4 * limit_, kChunkBytes);
  }

  std::vector<size_t> columns_;
  db::RowEncoder encoder_;
  BoundedQueue<LoadChunk>& queue_;
  size_t limit_ = kFirstChunkBytes;
  LoadChunk chunk_;
  Stopwatch gathering_;
  size_t origin_bytes_ = 0;
  TaskResult result_;
};

/// A connection and what is done on it.
struct Channel {
  db::Connection* connection;
  std::unique_ptr<LoadLane> lane;
};

class TableWriter final : public Writer {
 public:
  TableWriter(const LoadDetails& details, const TaskContext& context, const LentLoad& lent)
      : session_(lent.session), rejects_(lent.rejects), rows_may_be_in_(lent.rows_may_be_in) {
    if (details.is_rehearsal) return;
    open_channels(details.connections, context.stop);
    commits_at_close_ = channels_.size() > 1 || session_.loads_aside();
    start();
  }

  TableWriter(const LoadDetails& details, const TaskContext& context)
      : own_session_(std::in_place, details.database, details.target, context.stop),
        session_(*own_session_),
        rows_may_be_in_(own_rows_may_be_in_) {
    if (!session_.target) db::fail_columns_changed();
    if (details.max_rejects) {
      rejects_file_ = "rejects-" + context.attempt;
      rejects_ = &own_rejects_.emplace(context.exchange.child(rejects_file_), *details.max_rejects);
    }
    const TargetSpec& spec = session_.spec;
    if (session_.is_staged()) session_.staging = session_.describe(spec.staging_table, spec.names_ignore_case);
    session_.loading->begin();
    session_.plan = plan_load(session_.connection->dialect(), *session_.target, spec, details.offered);
    if (details.is_whole_load) session_.before_rows(details.validate);
    is_whole_load_ = details.is_whole_load;
    open_channels(1, context.stop);
    start();
  }

  ~TableWriter() override {
    if (threads_.empty()) return;
    queue_.end(std::make_exception_ptr(Error(ErrorKind::kCancelled, "Cancelled.")));
    for (const Channel& channel : channels_) channel.connection->interrupt();
    threads_.clear();
  }

  Converter converter(size_t column, const Column& from, const Column& stored, const Zone& zone) const override {
    const auto& target = session_.plan.steps[column].target;
    if (!target || (stored.kind == Kind::kBinary && target->column.kind != Kind::kBinary))
      return make_converter(from, from, zone, false);
    return stored.kind == target->column.kind ? db::make_fitter(from, *target, zone)
                                              : db::make_text_checker(from, *target, zone);
  }

  Rejects* rejects() override { return rejects_; }

  std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override {
    if (channels_.empty()) return std::make_unique<RowCounter>();
    std::vector<size_t> columns;
    for (size_t i = 0; i < session_.plan.steps.size(); ++i) {
      if (session_.plan.steps[i].target) columns.push_back(i);
    }
    return std::make_unique<ChunkWriter>(columns, channels_.front().lane->loader().make_encoder(), queue_);
  }

  // No row has been sent yet, so the connection is free.
  std::unique_ptr<LaneWriter> open_deletions(int /*lane*/) override {
    const LoadPlan& plan = session_.plan;
    if (plan.delete_key.empty() || !db::driver_of(session_.database.url).deletes_rows) return nullptr;
    db::Load load{.target = plan.load.target, .action = db::Action::kDelete};
    load.target.columns.clear();
    for (const size_t i : plan.delete_key) {
      if (!plan.steps[i].target) return nullptr;
      load.key.push_back(load.key.size());
      load.target.columns.push_back(plan.load.target.columns[plan.steps[i].loaded]);
    }
    deleter_ = std::make_unique<LoadLane>(*session_.connection, *session_.loading, load, nullptr);
    return std::make_unique<ChunkWriter>(plan.delete_key, deleter_->loader().make_encoder(), queue_);
  }

  Staged close() override {
    queue_.end(nullptr);
    threads_.clear();
    queue_.throw_if_failed();
    LoadStaged staged{.is_committed = commits_at_close_, .rejects_file = rejects_file_};
    for (const Channel& channel : channels_) staged.counts += channel.lane->counts();
    if (is_whole_load_) session_.after_rows(staged.counts.inserted);
    if (own_rejects_) {
      own_rejects_->keep();
      staged.rejected = own_rejects_->count();
    }
    return {.details = pack(staged)};
  }

  void commit(const std::string& permit) override {
    if (!permit.empty()) add_token(session_, permit);
    session_.connection->transact(db::Step::kCommit);
  }

 private:
  void open_channels(int count, const std::stop_token& stop) {
    const db::Load load = session_.first_load();
    const auto add = [&](db::Connection& connection, db::Loading& loading) {
      channels_.push_back(
          {.connection = &connection, .lane = std::make_unique<LoadLane>(connection, loading, load, rejects_)});
    };
    add(*session_.connection, *session_.loading);
    others_ = db::open_companions(count - 1, [&] { return db::connect_database(session_.database, stop); }).connections;
    for (const auto& other : others_) {
      db::Loading& loading = *loadings_.emplace_back(other->loading());
      loading.begin();
      add(*other, loading);
    }
  }

  void start() {
    for (Channel& channel : channels_) threads_.emplace_back([this, &channel] { drain(channel); });
  }

  void drain(Channel& channel) {
    try {
      bool is_idle = true;
      for (; const auto chunk = queue_.pop(); is_idle = false) (chunk->deletes ? deleter_ : channel.lane)->load(*chunk);
      queue_.throw_if_failed();
      channel.lane->finish();
      if (deleter_) deleter_->finish();
      // Several cannot wait to commit together: one may be blocked on a key that another has inserted.
      if (!commits_at_close_) return;
      // Losing a connection that had no rows should not put the job's outcome in doubt.
      if (is_idle && !session_.loads_aside()) {
        roll_back(*channel.connection);
        return;
      }
      if (!session_.loads_aside()) rows_may_be_in_ = true;
      channel.connection->transact(db::Step::kCommit);
    } catch (...) {
      queue_.end(std::current_exception());
      // Its locks must not hold up the other connections.
      if (channels_.size() > 1) roll_back(*channel.connection);
    }
  }

  static void roll_back(db::Connection& connection) {
    try {
      connection.transact(db::Step::kRollBack);
    } catch (const Error& error) {
      log::debug(error.what());
    }
  }

  /// These three are for a task that is lent nothing.
  std::optional<LoadSession> own_session_;
  std::optional<Rejects> own_rejects_;
  std::atomic<bool> own_rows_may_be_in_ = false;

  LoadSession& session_;
  Rejects* rejects_ = nullptr;
  std::string rejects_file_;
  std::atomic<bool>& rows_may_be_in_;
  bool commits_at_close_ = false;
  bool is_whole_load_ = false;

  db::Connections others_;
  std::vector<std::unique_ptr<db::Loading>> loadings_;
  std::vector<Channel> channels_;
  std::unique_ptr<LoadLane> deleter_;
  BoundedQueue<LoadChunk> queue_{2 * kChunkBytes};
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Writer> open_lent_writer(const Packed& details, const TaskContext& context, const LentLoad& lent) {
  return std::make_unique<TableWriter>(unpack<LoadDetails>(details), context, lent);
}

std::unique_ptr<Writer> open_table_writer(const Packed& details, const TaskContext& context) {
  return std::make_unique<TableWriter>(unpack<LoadDetails>(details), context);
}

}  // namespace ladle
