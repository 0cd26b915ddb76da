#include "connector/table_sink.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "connector/drivers.h"
#include "connector/load_lane.h"
#include "connector/load_task.h"
#include "connector/names.h"
#include "connector/row_counter.h"
#include "core/error.h"
#include "core/log.h"
#include "core/random_name.h"
#include "core/setback.h"
#include "core/stopwatch.h"
#include "db/fitting.h"
#include "db/key_ranges.h"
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

class ChunkWriter final : public TaskWriter {
 public:
  ChunkWriter(const LoadPlan& plan, db::RowEncoder encoder, BoundedQueue<LoadChunk>& queue)
      : plan_(plan), encoder_(std::move(encoder)), queue_(queue) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    if (batch.rows == 0) return;
    Batch loaded{.rows = batch.rows};
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      if (plan_.steps[i].target) loaded.columns.push_back(batch.columns[i]);
    }
    if (chunk_.rows() == 0) {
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

  const LoadPlan& plan_;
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
  std::unique_ptr<db::Connection> connection;
  std::unique_ptr<db::Loading> loading = connection->loading();
  std::unique_ptr<LoadLane> lane;
};

/// Where tasks run on other machines, the job's sink and theirs share the work of the one that is otherwise alone.
enum class LoadRole : uint8_t { kAlone, kJob, kTask, kRehearsal };

class DatabaseSink final : public TableSink, public DelegatingSink {
 public:
  DatabaseSink(LoadRole role, db::ConnectOptions database, TargetSpec spec, int connections, Rejects* rejects,
               std::stop_token stop)
      : role_(role),
        database_(std::move(database)),
        spec_(std::move(spec)),
        connections_(connections),
        rejects_(rejects),
        stop_(std::move(stop)) {
    database_.purpose = db::Purpose::kLoad;
    database_.create_file = spec_.create_table && role_ != LoadRole::kRehearsal;
    channels_.push_back({.connection = connect_database(database_, stop_)});
    target_ = find_target(connection(), loading(), spec_);
    if (target_ && !target_->can_roll_back && !spec_.commit_per_task) {
      fail(ErrorKind::kUsage,
           "Table '{}' has a storage engine, such as MyISAM, that cannot roll back, so a failure would leave part of "
           "the rows. "
           "To accept that, use --commit per-task.",
           spec_.table);
    }
  }

  ~DatabaseSink() override {
    if (!threads_.empty()) {
      queue_.end(std::make_exception_ptr(Error(ErrorKind::kCancelled, "Cancelled.")));
      for (const Channel& channel : channels_) channel.connection->interrupt();
      threads_.clear();
    }
    channels_.clear();
    if (owns_staging_) undo_.push_back("DROP TABLE " + staging_.sql_name);
    try {
      // On a connection of its own, which no Ctrl-C has stopped.
      for (const std::string& sql : undo_) connect_database(database_, {})->query(sql);
    } catch (const std::exception& error) {
      log::warning(fmt::format("{} So this was not done: {}", error.what(), join(undo_, "; ")));
    }
  }

  std::optional<Schema> expected() const override {
    if (!target_) return std::nullopt;
    Schema schema;
    for (const db::TargetColumn& column : target_->columns) schema.push_back(column.column);
    const std::vector<const JavaMapping*> mappings = match_mappings(schema, spec_.mappings);
    for (size_t i = 0; i < schema.size(); ++i) {
      if (mappings[i] != nullptr && (mappings[i]->kind == Kind::kString || mappings[i]->kind == Kind::kBinary))
        schema[i].kind = mappings[i]->kind;
    }
    return schema;
  }

  void set_model(TableModel model) override { model_ = std::move(model); }

  bool has_type(const db::TargetColumn& column) override { return loading().has_type(column); }

  Schema prepare(const Schema& offered) override {
    if (role_ != LoadRole::kRehearsal) {
      open(offered);
    } else if (target_) {
      plan_ = plan_load(connection().dialect(), target(), spec_, offered);
    } else {
      plan_.steps.resize(offered.size());
    }
    Schema stored = offered;
    for (size_t i = 0; i < stored.size(); ++i) {
      if (plan_.steps[i].target) stored[i] = plan_.load.target.columns[plan_.steps[i].loaded].column;
    }
    return stored;
  }

  void open(const Schema& offered) {
    const bool parallel =
        (spec_.commit_per_task || staged()) && spec_.update_key.empty() && database_.url.engine != db::Engine::kSqlite;
    // Other connections could not see a table that is made within the transaction.
    const bool create_first =
        !target_ && (parallel || role_ == LoadRole::kJob || !connection().dialect().has_transactional_ddl);
    if (create_first) create_table(offered);
    if (create_first) undo_.push_back("DROP TABLE " + target().sql_name);
    if (staged()) open_staging_table();
    if (role_ != LoadRole::kJob) loading().begin();
    if (!target_) create_table(offered);

    if (spec_.validate && spec_.procedure.empty()) rows_before_ = count_rows();

    plan_ = plan_load(connection().dialect(), target(), spec_, offered);
    if (role_ == LoadRole::kJob && !parallel) make_staging_table();
    const db::Load load = staged() ? staging_load() : plan_.load;
    if (!(parallel || owns_staging_) || load.target.refers_to_itself) connections_ = 1;
    if (role_ != LoadRole::kJob) open_lanes(load);
  }

  Converter converter(size_t column, const Column& from, const Column& stored, const Zone& zone) const override {
    const auto& target = plan_.steps[column].target;
    if (!target || (stored.kind == Kind::kBinary && target->column.kind != Kind::kBinary))
      return make_converter(from, from, zone, false);
    return stored.kind == target->column.kind ? db::make_fitter(from, *target, zone)
                                              : db::make_text_checker(from, *target, zone);
  }

  std::unique_ptr<TaskWriter> open_writer(int /*task*/) override {
    if (role_ == LoadRole::kRehearsal) return std::make_unique<RowCounter>();
    // A procedure may commit, or do what no transaction takes back.
    if (!target().can_roll_back || !spec_.procedure.empty()) rows_may_be_in_ = true;
    return std::make_unique<ChunkWriter>(plan_, channels_.front().lane->loader().make_encoder(), queue_);
  }

  void delegate() override {
    sharing_of(connection());
    role_ = LoadRole::kJob;
  }

  SinkTerms terms() override {
    LoadBrief brief{.database = sharing_of(connection()).address(), .target = spec_};
    // They are among a container's files instead.
    brief.database.url.jdbc.jars.clear();
    if (rejects_ != nullptr) brief.max_rejects = rejects_->most();
    // The rows are counted by whoever can still roll them back.
    brief.target.validate = spec_.validate && is_one_task_direct();
    if (brief.target.validate) rows_before_.reset();
    const bool repeatable = staged() ? staging_.can_roll_back : target().can_roll_back && spec_.procedure.empty();
    if (!repeatable && !staged()) rows_may_be_in_ = true;
    return {.brief = brief_of(brief),
            .most_tasks = connections_,
            .commits = true,
            .publishes = !staged(),
            .repeatable = repeatable,
            .jars = jars_of(database_)};
  }

  void adopt(const std::string& receipt, const Location& outbox) override {
    adopted_ += adopt_load(receipt, outbox, rejects_);
    if (rejects_ != nullptr && is_one_task_direct()) rejects_->keep();
    if (!staged()) rows_may_be_in_ = true;
  }

  void flush() override {
    queue_.end(nullptr);
    threads_.clear();
    queue_.throw_if_failed();
    if (staged() && role_ != LoadRole::kTask) move_staged_rows();
    if (role_ != LoadRole::kTask && spec_.procedure.empty() && counts().inserted > 0)
      remarks_ = loading().follow_ids(plan_.load, spec_.moves_counters);
    if (!rows_before_) return;
    if (const int64_t gained = count_rows() - *rows_before_; gained != counts().inserted) {
      fail(ErrorKind::kData, "Error validating row counts: {} rows were inserted, and '{}' gained {}.",
           counts().inserted, spec_.table, gained);
    }
  }

  db::LoadCounts counts() const override {
    db::LoadCounts counts = adopted_;
    for (const Channel& channel : channels_) {
      if (channel.lane) counts += channel.lane->counts();
    }
    counts.inserted -= skipped_in_move_;
    counts.skipped += skipped_in_move_;
    return counts;
  }

  std::string remarks() const override { return remarks_; }

  void commit() override {
    // The tasks' commits were the job's, and it is too late to stop.
    if (role_ != LoadRole::kJob || staged()) throw_if_stopped(stop_);
    // From here the rows may be in, so nothing must be undone.
    const std::vector<std::string> undo = std::exchange(undo_, {});
    const bool were_in = rows_may_be_in_.exchange(true);
    if (lanes_commit() && !staged()) return;
    try {
      connection().transact(db::Step::kCommit);
    } catch (const Error& error) {
      const auto* setback = dynamic_cast<const Setback*>(&error);
      if (error.kind() != ErrorKind::kData && (setback == nullptr || setback->cause() != Setback::kConflict))
        fail(error.kind(), "{} This was during the commit: see whether the rows are in before running it again.",
             error.what());
      // The server refused.
      rows_may_be_in_ = were_in;
      undo_ = undo;
      throw;
    }
  }

  bool can_start_over() const override { return !rows_may_be_in_; }

 private:
  db::Connection& connection() const { return *channels_.front().connection; }
  db::Loading& loading() const { return *channels_.front().loading; }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set by `prepare`.
  const db::Target& target() const { return target_.value(); }
  bool staged() const { return !spec_.staging_table.empty(); }
  // Several cannot wait to commit together: one may be blocked on a key that another has inserted.
  bool lanes_commit() const {
    return role_ == LoadRole::kAlone ? channels_.size() > 1 || staged() : role_ == LoadRole::kJob;
  }
  bool is_one_task_direct() const { return !staged() && connections_ == 1; }

  void open_lanes(const db::Load& load) {
    for (auto& other :
         db::open_companions(connections_ - 1, [this] { return connect_database(database_, stop_); }).connections) {
      channels_.emplace_back(Channel{.connection = std::move(other)}).loading->begin();
    }
    for (Channel& channel : channels_)
      channel.lane = std::make_unique<LoadLane>(*channel.connection, *channel.loading, load, rejects_);
    for (Channel& channel : channels_) threads_.emplace_back([this, &channel] { drain(channel); });
  }

  int64_t count_rows() const { return static_cast<int64_t>(db::count_rows(connection(), {.from = target().sql_name})); }

  void create_table(const Schema& offered) {
    connection().query(create_table_sql(connection().dialect(), loading(), spec_, offered, model_));
    target_ = loading().describe_table(require_table(connection(), spec_.schema, spec_.table, false));
  }

  void open_staging_table() {
    staging_ = loading().describe_table(
        require_table(connection(), spec_.schema, spec_.staging_table, spec_.names_ignore_case));
    if (role_ == LoadRole::kTask) return;
    if (target_ && staging_.sql_name == target_->sql_name)
      fail(ErrorKind::kUsage, "The staging table cannot be the target table itself.");
    const std::string clear = "DELETE FROM " + staging_.sql_name;
    if (spec_.clear_staging_table) {
      loading().change(clear);
    } else if (!connection().first_rows("SELECT 1 FROM " + staging_.sql_name, 1).empty()) {
      fail(ErrorKind::kUsage, "The staging table '{}' is not empty. To empty it first, use --clear-staging-table.",
           spec_.staging_table);
    }
    undo_.insert(undo_.begin(), clear);
  }

  // Without one, a single task loads the target itself.
  void make_staging_table() {
    std::string why = why_unstageable(plan_.load, database_, rejects_ != nullptr);
    try {
      if (why.empty()) {
        const db::Dialect& dialect = connection().dialect();
        const std::string name = "ladle_staging_" + random_name();
        staging_.sql_name = (spec_.schema.empty() ? "" : dialect.quote(spec_.schema) + ".") + dialect.quote(name);
        connection().query(create_staging_sql(dialect, staging_.sql_name, plan_.load));
        owns_staging_ = true;
        staging_ = loading().describe_table(require_table(connection(), spec_.schema, name, spec_.names_ignore_case));
        spec_.staging_table = name;
      }
    } catch (const Error& error) {
      if (owns_staging_ || (error.kind() != ErrorKind::kUsage && error.kind() != ErrorKind::kData)) throw;
      why = fmt::format("no staging table could be made ({})", error.what());
    }
    if (!why.empty() && connections_ > 1) log::note(fmt::format("Loading in one task: {}.", why));
  }

  // Values are checked against the target, so the staging table must hold whatever the target does.
  db::Load staging_load() const {
    db::Load load{.target = staging_};
    load.target.columns = plan_.load.target.columns;
    for (const LoadPlan::Step& step : plan_.steps) {
      if (!step.target) continue;
      const std::string& name = step.target->column.name;
      const auto twin =
          std::ranges::find(staging_.columns, name, [](const db::TargetColumn& c) { return c.column.name; });
      if (twin == staging_.columns.end() || !db::holds_all_of(*twin, *step.target)) {
        fail(ErrorKind::kUsage, "The staging table '{}' needs a column '{}' of type {}, as the target has.",
             spec_.staging_table, name, step.target->sql_type);
      }
    }
    return load;
  }

  void drain(Channel& channel) {
    try {
      bool is_idle = true;
      for (; const auto chunk = queue_.pop(); is_idle = false) channel.lane->load(*chunk);
      queue_.throw_if_failed();
      channel.lane->finish();
      if (!lanes_commit()) return;
      // Losing a connection that had no rows should not put the job's outcome in doubt.
      if (is_idle && !staged()) {
        roll_back(*channel.connection);
        return;
      }
      if (!staged()) rows_may_be_in_ = true;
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

  void move_staged_rows() {
    const db::Dialect& dialect = connection().dialect();
    std::vector<std::string> names;
    names.reserve(plan_.load.target.columns.size());
    for (const db::TargetColumn& column : plan_.load.target.columns) names.push_back(dialect.quote(column.column.name));
    loading().begin();
    const int64_t staged = counts().inserted;
    const int64_t moved =
        loading().change(fmt::format("INSERT INTO {0} ({1}) {2} SELECT {1} FROM {3}", target().sql_name,
                                     join(names, ", "), dialect.overriding_identity, staging_.sql_name));
    if (moved > staged || (!owns_staging_ && loading().change("DELETE FROM " + staging_.sql_name) != staged) ||
        (owns_staging_ && moved < staged &&
         db::count_rows(connection(), {.from = staging_.sql_name}) < static_cast<double>(staged))) {
      fail(ErrorKind::kData,
           "{} rows were staged in '{}', and {} would reach the target. Is another job using the staging table?",
           staged, spec_.staging_table, moved);
    }
    skipped_in_move_ = db::count_inserted(plan_.load, moved, staged).skipped;
    log::sqoop_line("manager.SqlManager",
                    fmt::format("Migrated {} records from {} to {}", moved, staging_.sql_name, target().sql_name));
  }

  LoadRole role_;
  db::ConnectOptions database_;
  TargetSpec spec_;
  int connections_;
  Rejects* rejects_;
  std::stop_token stop_;

  std::vector<Channel> channels_;
  std::optional<db::Target> target_;
  db::Target staging_;
  bool owns_staging_ = false;
  db::LoadCounts adopted_;
  int64_t skipped_in_move_ = 0;
  std::string remarks_;
  TableModel model_;
  LoadPlan plan_;
  std::optional<int64_t> rows_before_;
  /// What has been committed on the way, and must go if the job fails.
  std::vector<std::string> undo_;
  /// In the target, and for good.
  std::atomic<bool> rows_may_be_in_ = false;
  BoundedQueue<LoadChunk> queue_{2 * kChunkBytes};
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<TableSink> make_table_sink(db::ConnectOptions database, TargetSpec spec, int connections,
                                           Rejects* rejects, const std::stop_token& stop) {
  return std::make_unique<DatabaseSink>(LoadRole::kAlone, std::move(database), std::move(spec), connections, rejects,
                                        stop);
}

std::unique_ptr<TableSink> make_table_rehearsal(db::ConnectOptions database, TargetSpec spec,
                                                const std::stop_token& stop) {
  return std::make_unique<DatabaseSink>(LoadRole::kRehearsal, std::move(database), std::move(spec), 1, nullptr, stop);
}

std::unique_ptr<TableSink> make_table_sink_of_task(db::ConnectOptions database, TargetSpec spec, Rejects* rejects,
                                                   const std::stop_token& stop) {
  return std::make_unique<DatabaseSink>(LoadRole::kTask, std::move(database), std::move(spec), 1, rejects, stop);
}

}  // namespace ladle
