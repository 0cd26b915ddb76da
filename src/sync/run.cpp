#include "sync/run.h"

#include <algorithm>
#include <set>

#include "core/clock.h"
#include "core/log.h"
#include "core/pause.h"
#include "core/scoped.h"
#include "job/registry.h"
#include "option/database.h"
#include "option/settings.h"
#include "sync/follower.h"
#include "sync/recorder.h"

namespace ladle::sync {
namespace {

using enum Outcome::Status;

// The row of the store that holds Ties::Request::pending, under a name that no table has.
const std::string kPendingKeys;

// One of those that are no table's.
std::string take_row(std::map<std::string, store::SyncedTable>& rows, const std::string& name) {
  const auto row = rows.extract(name);
  return row ? row.mapped().state : "";
}

bool is_named(const Table& table, const std::string& glob) {
  return matches(glob, table.name) ||
         std::ranges::any_of(table.shards, [&](const Shard& shard) { return matches(glob, shard.qualified()); });
}

bool is_named_by_any(const Table& table, std::span<const std::string> globs) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return is_named(table, glob); });
}

JobSpec job_for_all(const File& file) try {
  return job_of(file.arguments_of_server(0), "");
} catch (const Error& error) {
  file.fail_at(1, file.common, error);
}

/// Which tables are under way, for the progress line.
class Activity {
 public:
  explicit Activity(size_t tables) : tables_(tables) {}

  [[nodiscard]] auto of(const std::string& table) {
    const std::scoped_lock lock(mutex_);
    under_way_.insert(table);
    return ScopeExit([this, &table] {
      const std::scoped_lock again(mutex_);
      under_way_.erase(table);
    });
  }
  void count_one() { ++done_; }

  std::string text() {
    const std::scoped_lock lock(mutex_);
    return fmt::format("{} of {} tables done{}{}", done_.load(), tables_, under_way_.empty() ? "" : ", now ",
                       join(std::vector(std::from_range, under_way_), ", "));
  }

 private:
  size_t tables_;
  std::atomic<size_t> done_ = 0;
  std::mutex mutex_;
  std::set<std::string> under_way_;
};

class SyncRun {
 public:
  /// Chooses the tables. `recorder` is null unless it is to write them.
  SyncRun(const File& file, store::SyncStore& store, const Request& request, Metrics& metrics, Recorder* recorder)
      : file_(file),
        store_(store),
        request_(request),
        metrics_(metrics),
        recorder_(recorder),
        stop_(request.context.stop),
        all_(job_for_all(file)),
        context_(request.context),
        saved_(store.tables()),
        pending_keys_(take_row(saved_, kPendingKeys)),
        held_logs_(take_row(saved_, kHeldLogsRow)) {
    const TransferOptions options = transfer_options(all_.options);
    retry_ = options.retry;
    retry_.on_retry = context_.on_retry;
    context_.throttle = options.throttle;
    choose();
    if (writes()) recorder_->set_ends(db::address_of(database_url(all_.options)), shared_target());
  }

  /// Returns false if a server cannot serve some table of the mode log.
  bool run() {
    if (!writes()) {
      prepare_tables();
      if (request_.purpose == Purpose::kPlan) plan_logs();
      move_tables();
      return true;
    }
    try {
      prepare_tables();
      open_ties();
      if (!started_anew_.empty()) store_.save(started_anew_);
      move_tables();
      const bool is_served = follow();
      if (ties_) std::exchange(ties_, nullptr)->restore();
      return is_served;
    } catch (const Error&) {
      if (ties_) log::or_warn("The next run will put the foreign keys back.", [&] { ties_->restore(); });
      throw;
    }
  }

  const std::vector<std::string>& failed() const { return failed_; }

 private:
  bool writes() const { return recorder_ != nullptr; }

  // The folder or database that the targets' names all start with, or else what kind they are.
  std::string shared_target() const {
    std::string shared = all_jobs_.empty() ? "" : all_jobs_.front()->target();
    for (const auto& job : all_jobs_) {
      const std::string target = job->target();
      shared.erase(std::ranges::mismatch(shared, target).in1, shared.end());
    }
    const size_t end = shared.find_last_of(shared.contains('/') ? '/' : '.');
    return end == std::string::npos ? std::string(connector_named(all_.to.connector).title) : shared.substr(0, end);
  }

  void choose() {
    std::vector<std::string> former;
    for (const auto& [name, table] : saved_) former.append_range(state_from_text(table.state).sources);
    Choice choice = choose_tables(file_, former, writes() && all_.sink().syncing.open_ties != nullptr, stop_);
    wanted_keys_ = std::move(choice.foreign_keys);
    for (const auto& [option, globs] : {std::pair("only", &request_.only), {"reload", &request_.reload}}) {
      for (const std::string& glob : *globs) {
        if (std::ranges::none_of(choice.tables, [&](const Table& table) { return is_named(table, glob); }))
          fail(ErrorKind::kUsage, "--{} '{}' matches none of the file's tables.", option, glob);
      }
    }
    std::map<std::string, std::string> by_target;
    for (const Table& table : choice.tables) {
      const auto saved = saved_.extract(table.name);
      auto job = std::make_unique<TableJob>(file_, table, saved ? &saved.mapped() : nullptr, store_);
      const auto [other, is_first] = by_target.emplace(job->address(), job->table().name);
      if (!is_first && !job->can_share_target()) {
        file_.fail_at(job->table().line,
                      fmt::format("'{}' and '{}' would both go to {}. Give one another name with 'into'.",
                                  other->second, job->table().name, other->first));
      }
      TableJob& own = *all_jobs_.emplace_back(std::move(job));
      if (request_.only.empty() || is_named_by_any(table, request_.only)) jobs_[table.name] = &own;
    }
  }

  void prepare_tables() {
    for (const auto& [name, table] : request_.only.empty() ? saved_ : decltype(saved_)()) {
      TableState state = state_from_text(table.state);
      report({.done = {.outcome = {.table = name}, .target = state.target},
              .mode = state.terms["mode"],
              .status = kGone,
              .remarks = {"The source or the file no longer has it. Its target is kept."}});
    }
    std::erase_if(jobs_, [&](const auto& entry) { return !prepare(*entry.second); });
    for (const auto& job : all_jobs_) {
      if (!job->follows_log() || request_.purpose == Purpose::kVerify) continue;
      LogTable& table = log_tables_.emplace_back(*job, jobs_.contains(job->table().name), metrics_);
      if (is_named_by_any(job->table(), request_.reload) && table.step() != LogTable::Step::kNone)
        table.doubt("--reload asks for it");
    }
  }

  // Returns whether it is to be read.
  bool prepare(TableJob& job) try {
    if (request_.purpose == Purpose::kVerify) return true;
    const bool reloads = is_named_by_any(job.table(), request_.reload);
    if (writes()) job.settle(reloads, stop_);
    if (job.prepare(reloads)) started_anew_[job.table().name] = job.record();
    if (!writes() || !job.was_copied_since(recorder_->goes_on_from())) return true;
    Outcome outcome = job.outcome(kKept);
    outcome.remarks.emplace_back("It was copied by the run before this, which was cut short.");
    report(std::move(outcome));
    return false;
  } catch (const Error& error) {
    throw_if_stopped(stop_);
    Outcome outcome = job.outcome(kFailed);
    outcome.done.outcome.error = error.what();
    report(std::move(outcome));
    return false;
  }

  void open_ties() {
    const auto open = all_.sink().syncing.open_ties;
    if (open == nullptr) return;
    Ties::Request request{
        .wanted = wanted_keys_, .pending = pending_keys_, .save_pending = [this](const std::string& text) {
          store_.save({{kPendingKeys, {.state = text}}});
        }};
    for (const auto& [name, job] : jobs_) request.tables.push_back({.name = name, .is_replaced = job->replaces()});
    ties_ = open(all_.to.options, std::move(request));
  }

  Outcome move(TableJob& job, std::span<Source* const> shards, Attempt& attempt) {
    if (request_.purpose == Purpose::kPlan) return job.plan(shards, stop_);
    if (request_.purpose == Purpose::kVerify) return job.verify(shards, context_);
    const store::SyncedTable before = job.record();
    Outcome outcome = job.write(shards, ties_.get(), context_, attempt);
    if (store::SyncedTable after = job.record();
        after.state != before.state || after.checkpoint.position != before.checkpoint.position)
      recorder_->add(job.table().name, std::move(after));
    return outcome;
  }

  void move_tables() {
    std::vector<TableJob*> jobs(std::from_range, std::views::values(jobs_));
    if (writes()) std::erase_if(jobs, std::mem_fn(&TableJob::follows_log));
    read_tables(jobs, false, std::bind_front(&SyncRun::move, this), [this](Outcome outcome) {
      if (const auto& result = outcome.done.result; writes()) {
        metrics_.add(outcome.done.outcome.table, result ? Metrics::Counts{.copies = 1, .copied_rows = result->rows()}
                                                        : Metrics::Counts{.failures = 1});
      }
      add_log_plan(outcome);
      report(std::move(outcome));
    });
  }

  void plan_logs() {
    if (log_tables_.empty()) return;
    Logs logs(file_, log_tables_, store_, held_logs_, stop_);
    logs.survey(false);
    logs.measure(metrics_, false);
  }

  void add_log_plan(Outcome& outcome) {
    const auto table = std::ranges::find(log_tables_, outcome.done.outcome.table,
                                         [](const LogTable& each) { return each.job().table().name; });
    if (table == log_tables_.end()) return;
    const std::string lack = table->outcome().value_or(Outcome()).done.outcome.error;
    std::string& error = outcome.done.outcome.error;
    if (!lack.empty()) error += (error.empty() ? "" : " ") + lack;
    if (error.empty()) outcome.remarks.insert(outcome.remarks.begin(), table->next_step());
    if (!error.empty()) outcome.status = kFailed;
  }

  // Without GTIDs, a busy server has an exact position for only one table at a time.
  void copy_log_tables(std::span<LogTable* const> tables, bool at_position) {
    std::map<std::string, LogTable*> by_name;
    std::vector<TableJob*> jobs;
    for (LogTable* table : tables) {
      by_name[table->job().table().name] = table;
      jobs.push_back(&table->job());
    }
    const int64_t began = now_millis();
    std::set<std::string> begun;
    std::vector<LogTable*> alone;
    const auto copy = [&](TableJob& job, std::span<Source* const> shards, Attempt& attempt) {
      std::unique_lock lock(mutex_);
      begun.insert(job.table().name);
      lock.unlock();
      return by_name.at(job.table().name)->copy(shards, ties_.get(), context_, attempt);
    };
    read_tables(jobs, at_position, copy, [&](const Outcome& outcome) {
      LogTable* table = by_name.at(outcome.done.outcome.table);
      const std::scoped_lock lock(mutex_);
      if (at_position && tables.size() > 1 && !begun.contains(outcome.done.outcome.table)) {
        alone.push_back(table);
        return;
      }
      table->take_copy(outcome);
      if (outcome.done.result) metrics_.set_fresh(outcome.done.outcome.table, began);
    });
    for (LogTable* table : alone) copy_log_tables(std::array{table}, true);
  }

  bool follow() {
    if (log_tables_.empty()) {
      if (!held_logs_.empty() && request_.only.empty()) let_logs_go();
      return true;
    }
    Following how{.copy = std::bind_front(&SyncRun::copy_log_tables, this), .ties = ties_.get(), .context = context_};
    how.context.progress = nullptr;
    RetryPolicy retry = retry_;
    if (request_.follow_interval) {
      how.until = std::chrono::steady_clock::now() + *request_.follow_interval;
      retry.retries = 0;
    }
    const ScopeExit report_all([this] {
      for (const LogTable& table : log_tables_) {
        if (std::optional<Outcome> outcome = table.outcome()) report(std::move(*outcome));
      }
    });
    try {
      return with_retries(retry, stop_, nullptr, [&](Attempt& /*attempt*/) {
        Logs logs(file_, log_tables_, store_, held_logs_, stop_);
        return follow_logs(logs, log_tables_, store_, metrics_, how);
      });
    } catch (const Error& error) {
      if (request_.follow_interval) throw;
      for (LogTable& table : log_tables_) table.fail(error.what());
      throw_if_stopped(stop_);
      return true;
    }
  }

  void let_logs_go() {
    log::or_warn("The next run will try again.", [this] {
      drop_logs(file_, stop_);
      store_.save({{kHeldLogsRow, {}}});
    });
  }

  using Move = std::function<Outcome(TableJob&, std::span<Source* const>, Attempt&)>;

  void read_tables(std::span<TableJob* const> jobs, bool at_log_position, const Move& move,
                   const std::function<void(Outcome)>& take) {
    if (jobs.empty()) return;
    std::vector<TableToRead> tables;
    for (const TableJob* job : jobs) {
      tables.push_back(job->to_read(!writes(), stop_));
      for (TableToRead::Shard& shard : tables.back().shards) shard.request.needs_log_position = at_log_position;
      if (ties_) tables.back().after = ties_->parents_of(job->table().name);
    }
    const auto activity = std::make_shared<Activity>(jobs.size());
    if (context_.progress != nullptr) context_.progress->show([activity] { return activity->text(); });
    std::map<std::string, Outcome> moved;
    const auto move_table = [&](const std::string& table, std::span<Source* const> shards, Attempt& attempt) {
      const auto under_way = activity->of(table);
      Outcome outcome = move(*jobs_.at(table), shards, attempt);
      const std::scoped_lock lock(mutex_);
      moved[table] = std::move(outcome);
    };
    const auto on_done = [&](const TableOutcome& ended) {
      activity->count_one();
      std::unique_lock lock(mutex_);
      const auto done = moved.extract(ended.table);
      lock.unlock();
      const TableJob& job = *jobs_.at(ended.table);
      Outcome outcome = done ? std::move(done.mapped()) : job.outcome(kFailed);
      outcome.done.outcome = ended;
      for (const Shard& shard : job.table().shards) {
        const bool is_denied = ended.error.contains(" denied") && ended.error.contains(shard.table);
        if (is_denied && !job.has_been_read() && !shard.grant.empty())
          outcome.remarks.push_back("To allow that, run: " + shard.grant);
      }
      take(std::move(outcome));
    };
    tables.front().shards.front().origin->read_together(tables, {.move = move_table, .on_done = on_done}, retry_, stop_,
                                                        context_.progress);
  }

  void report(Outcome outcome) {
    if (outcome.status == kFailed) failed_.push_back(outcome.done.outcome.table);
    if (writes()) {
      recorder_->count(outcome);
      metrics_.note(outcome);
      // Under --follow, a table may not have come to the end of its log.
      if (outcome.done.result && (!request_.follow_interval || outcome.mode != name_of(Mode::kLog)))
        metrics_.set_fresh(outcome.done.outcome.table, recorder_->started());
    }
    request_.on_done(std::move(outcome));
  }

  const File& file_;
  store::SyncStore& store_;
  const Request& request_;
  Metrics& metrics_;
  Recorder* recorder_;
  const std::stop_token& stop_;
  JobSpec all_;
  RunContext context_;
  RetryPolicy retry_;
  /// Once the tables are chosen, only those that have gone.
  std::map<std::string, store::SyncedTable> saved_;
  std::string pending_keys_;
  std::string held_logs_;
  std::vector<db::ForeignKey> wanted_keys_;
  /// Those of the file, and those that run. A log is kept for the others too.
  std::vector<std::unique_ptr<TableJob>> all_jobs_;
  std::map<std::string, TableJob*> jobs_;
  std::deque<LogTable> log_tables_;
  std::unique_ptr<Ties> ties_;

  std::vector<std::string> failed_;
  std::mutex mutex_;
  /// Their old positions have to be gone before any row is written.
  std::map<std::string, store::SyncedTable> started_anew_;
};

struct Written {
  /// As SyncRun::run returns it.
  bool is_served;
  bool has_failures;
};

// One run that is in the history however it ends. `has_started` is set once it has found its tables.
Written write_tables(const File& file, store::SyncStore& store, const Request& request, Metrics& metrics,
                     bool& has_started) {
  Recorder recorder(store, metrics, request.context.progress);
  bool is_served = false;
  std::vector<std::string> failed;
  try {
    SyncRun run(file, store, request, metrics, &recorder);
    has_started = true;
    is_served = run.run();
    failed = run.failed();
  } catch (const Error& error) {
    log::or_warn("The next run will finish this one's record.", [&] {
      recorder.finish(error.kind() == ErrorKind::kCancelled ? store::kKilled : store::kFailed, error.what());
    });
    throw;
  }
  recorder.finish(failed.empty() ? store::kSucceeded : store::kFailed,
                  failed.empty() ? "" : "Failed: " + join(failed, ", "));
  return {.is_served = is_served, .has_failures = !failed.empty()};
}

// A mistake ends it, and so does any error before it has run once. After any other it starts over.
void keep_following(const File& file, store::SyncStore& store, Request request, Metrics& metrics) {
  constexpr std::chrono::seconds kLongestWait(8);
  const std::stop_token stop = request.context.stop;
  std::chrono::duration<double> wait(0);
  for (bool has_started = false; pause_for(wait, stop);) {
    const auto due = std::chrono::steady_clock::now() + request.follow_interval.value_or(kLongestWait);
    try {
      const auto [is_served, has_failures] = write_tables(file, store, request, metrics, has_started);
      if (!is_served) return;
      request.reload.clear();
      wait = due - std::chrono::steady_clock::now();
      if (has_failures && wait > kLongestWait) wait = kLongestWait;
    } catch (const Error& error) {
      if (stop.stop_requested()) return;
      if (!has_started || error.kind() != ErrorKind::kTransient) throw;
      wait = std::clamp<std::chrono::duration<double>>(2 * wait, std::chrono::milliseconds(500), kLongestWait);
      metrics.count_setback();
      log::warning(fmt::format("{} Trying again in {} s.", error.what(), wait.count()));
    }
  }
}

}  // namespace

void run(const File& file, store::SyncStore& store, const Request& request, Metrics& metrics) {
  if (request.purpose != Purpose::kWrite) {
    SyncRun(file, store, request, metrics, nullptr).run();
    return;
  }
  store.hold();
  if (request.follow_interval) {
    keep_following(file, store, request, metrics);
  } else {
    bool has_started = false;
    write_tables(file, store, request, metrics, has_started);
  }
}

size_t drop(const File& file, store::SyncStore& store, const std::stop_token& stop) {
  const JobSpec all = job_for_all(file);
  store.hold();
  std::map<std::string, store::SyncedTable> tables = store.tables();
  const std::string pending = take_row(tables, kPendingKeys);
  const auto names_log = [](const Settings& settings) { return settings.get("mode") == name_of(Mode::kLog); };
  // The store that knew of a slot may be lost.
  if (!take_row(tables, kHeldLogsRow).empty() || names_log(file.common) ||
      std::ranges::any_of(file.entries, names_log, &Entry::settings))
    drop_logs(file, stop);
  if (const auto open_ties = all.sink().syncing.open_ties; open_ties != nullptr && !pending.empty())
    open_ties(all.to.options, {.pending = pending, .save_pending = [](const std::string&) {}})->restore();
  for (const auto& [name, table] : tables) {
    Ledger ledger(table.checkpoint, [](const Checkpoint&) {});
    log::or_warn(fmt::format("A commit token of '{}' may be left at its target.", name),
                 [&] { settle(all, ledger, stop); });
  }
  store.remove();
  return tables.size();
}

}  // namespace ladle::sync
