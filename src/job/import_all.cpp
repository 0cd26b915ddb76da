#include "job/import_all.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "connector/drivers.h"
#include "connector/snapshot.h"
#include "connector/table_source.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "job/import.h"

namespace ladle {
namespace {

// Below this many values, a table is over before planning its ranges would have paid.
constexpr double kLargeTable = 500'000;

struct Work {
  std::string table;
  Selection selection;
  double rows = 0;

  double values() const { return rows * static_cast<double>(selection.width); }
  bool is_large() const { return values() >= kLargeTable; }
};

class Pool {
 public:
  explicit Pool(std::vector<db::Connection*> connections) : free_(std::move(connections)), shared_(free_.size()) {}

  /// A large table that can be split waits for every connection but those which are tied up for long by large tables
  /// that cannot. Any other table takes one.
  std::vector<db::Connection*> take(const Work& work) {
    std::unique_lock lock(mutex_);
    const auto wanted = [&] { return work.is_large() && work.selection.split_key ? std::max<size_t>(shared_, 1) : 1; };
    returned_.wait(lock, [&] { return free_.size() >= wanted(); });
    std::vector<db::Connection*> taken(free_.end() - static_cast<ptrdiff_t>(wanted()), free_.end());
    free_.resize(free_.size() - taken.size());
    if (ties_up(work)) --shared_;
    return taken;
  }

  void give_back(const Work& work, const std::vector<db::Connection*>& taken) {
    const std::scoped_lock lock(mutex_);
    free_.insert(free_.end(), taken.begin(), taken.end());
    if (ties_up(work)) ++shared_;
    returned_.notify_one();
  }

 private:
  static bool ties_up(const Work& work) { return work.is_large() && !work.selection.split_key; }

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<db::Connection*> free_;
  size_t shared_;
};

class AllTables {
 public:
  AllTables(const AllTablesSpec& spec, const std::stop_token& stop, Progress* progress)
      : spec_(spec), stop_(stop), progress_(progress) {}

  void run() {
    try {
      repeat_after_setbacks(spec_.common.transfer.retry, stop_, progress_, [this](Attempt&) { import_those_left(); });
    } catch (const Error& error) {
      if (!chosen_ || stop_.stop_requested()) throw;
      for (const std::string& table : left_)
        spec_.on_done({}, {.table = table, .error = error.what(), .snapshot = round_});
    }
  }

 private:
  void choose(db::Connection& connection) {
    const std::string& schema = spec_.common.source.schema;
    left_ = spec_.choose(connection.list_tables(schema, false));
    // A table gives the rows of its partitions and heirs too. One with columns of its own keeps its rows to itself.
    const std::set<std::string> listed(std::from_range, left_);
    std::vector<db::Descent> descents = connection.list_descents(schema);
    std::erase_if(descents,
                  [&](const db::Descent& d) { return !listed.contains(d.ancestor) || !listed.contains(d.table); });
    for (const db::Descent& descent : descents) {
      if (descent.has_more_columns) {
        filters_[descent.ancestor] = db::both(filters_[descent.ancestor], descent.without);
      } else if (std::erase(left_, descent.table) > 0) {
        log::note(fmt::format("The rows of '{}' are imported with those of '{}'.", descent.table, descent.ancestor));
      }
    }
    if (!spec_.shares_target) refuse_shared_targets();
    chosen_ = true;
  }

  void refuse_shared_targets() const {
    std::map<std::string, std::string> tables;
    for (const std::string& table : left_) {
      std::string target;
      try {
        const JobSpec job = spec_.job_for(table);
        target = job.hive ? lower(job.shown_target()) : job.shown_target();
      } catch (const Error&) {
        continue;  // It fails by itself when its turn comes.
      }
      if (const auto [other, is_first] = tables.emplace(target, table); !is_first) {
        fail(ErrorKind::kUsage,
             "The tables '{}' and '{}' would both go to {}. Leave one out with --exclude-tables, and import it by "
             "itself "
             "under another name.",
             other->second, table, target);
      }
    }
  }

  void import_those_left() {
    ++round_;
    setback_ = nullptr;
    const std::unique_ptr<db::Connection> first = connect_database(spec_.common.database, stop_);
    if (!chosen_) choose(*first);
    if (any_published_)
      log::warning(fmt::format("The tables that are left are read as of a later moment than the others: {:.500}.",
                               join(left_, ", ")));
    db::Scope scope;
    std::vector<Work> tables;
    for (const std::string& table : std::vector(left_)) {
      guarded(table, [&](const JobSpec& job, Attempt&) -> std::optional<TransferResult> {
        Work work{.table = table, .selection = select_rows(*first, job.source, job.mappers > 1)};
        work.rows = estimate_rows(*first, work.selection).value_or(db::Estimate{}).rows;
        scope.tables.push_back(work.selection.rows.from);
        tables.push_back(std::move(work));
        return std::nullopt;
      });
      if (setback_) std::rethrow_exception(setback_);
    }
    if (tables.empty()) return;
    std::ranges::stable_sort(tables, std::greater(), &Work::values);
    // A table that brings its connection down every time must not keep the others from their turn.
    std::ranges::stable_partition(tables, [&](const Work& work) { return !set_back_.contains(work.table); });
    for (const Work& work : tables) {
      if (progress_ != nullptr) progress_->expected_rows += static_cast<int64_t>(work.rows);
    }

    if (spec_.common.runner) {
      import_on_runner(*first, scope, tables);
    } else {
      import_on_threads(*first, scope, tables);
    }
    throw_if_stopped(stop_);
    if (setback_) std::rethrow_exception(setback_);
  }

  // The same tasks take one table after another.
  void import_on_runner(db::Connection& first, const db::Scope& scope, const std::vector<Work>& tables) {
    const auto is_divided = [](const Work& work) { return work.is_large() && work.selection.split_key; };
    const Snapshot snapshot(first, scope, std::ranges::any_of(tables, is_divided) ? spec_.common.mappers : 1,
                            spec_.common.database, stop_, spec_.common.runner.get(), true);
    for (const Work& work : tables) {
      if (stop_.stop_requested() || has_setback()) break;
      import(work, snapshot, is_divided(work) ? snapshot.readers() : std::vector{&first});
    }
  }

  void import_on_threads(db::Connection& first, const db::Scope& scope, const std::vector<Work>& tables) {
    const Snapshot snapshot(first, scope, spec_.common.mappers, spec_.common.database, stop_);
    Pool pool(snapshot.readers());
    std::list<std::future<void>> running;
    for (const Work& work : tables) {
      const std::vector<db::Connection*> readers = pool.take(work);
      if (stop_.stop_requested() || has_setback()) break;
      running.remove_if(
          [](auto& import) { return import.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
      running.push_back(std::async(std::launch::async, [&, readers] {
        import(work, snapshot, readers);
        pool.give_back(work, readers);
      }));
    }
    running.clear();
  }

  bool has_setback() {
    const std::scoped_lock lock(reporting_);
    return setback_ != nullptr;
  }

  void import(const Work& work, const Snapshot& snapshot, const std::vector<db::Connection*>& readers) {
    guarded(work.table, [&](const JobSpec& job, Attempt& attempt) {
      if (job.mappers > 1 && work.is_large() && !work.selection.obstacle.empty())
        note_fewer_readers(1, work.selection.obstacle);
      const std::unique_ptr<Sink> sink = open_sink(job, work.selection, stop_);
      const auto watch = attempt.watch(*sink);
      std::optional result =
          snapshot.transfer(*make_table_source(work.selection, readers), *sink, job.transfer, progress_);
      commit(*sink, *result);
      return result;
    });
  }

  // Reports the table as done if `step` gives a result, or fails for good.
  void guarded(const std::string& table,
               const std::function<std::optional<TransferResult>(const JobSpec&, Attempt&)>& step) {
    const Stopwatch stopwatch;
    TableOutcome outcome{.table = table, .snapshot = round_};
    Attempt attempt;
    JobSpec job;
    try {
      job = spec_.job_for(table);
      if (filters_.contains(table)) job.source.where = filters_.at(table);
      outcome.result = step(job, attempt);
      if (!outcome.result) return;
    } catch (const std::exception& error) {
      if (stop_.stop_requested()) return;
      if (attempt.can_get_over(error, round_ > 1)) {
        const std::scoped_lock lock(reporting_);
        if (!setback_) setback_ = std::current_exception();
        set_back_.insert(table);
        return;
      }
      outcome.error = error.what();
      if (dynamic_cast<const TargetExists*>(&error) != nullptr) {
        outcome.error = TargetExists(job.sink.target.shown(),
                                     "Remove it, leave the table out with --exclude-tables, or "
                                     "give another --warehouse-dir.")
                            .what();
      }
    }
    outcome.seconds = stopwatch.seconds();
    const std::scoped_lock lock(reporting_);
    std::erase(left_, table);
    any_published_ = any_published_ || outcome.result;
    spec_.on_done(job, outcome);
  }

  const AllTablesSpec& spec_;
  const std::stop_token& stop_;
  Progress* progress_;
  int round_ = 0;
  bool chosen_ = false;
  std::map<std::string, std::string> filters_;  // By table.

  std::mutex reporting_;
  std::vector<std::string> left_;
  bool any_published_ = false;
  std::exception_ptr setback_;  // This round's first.
  std::set<std::string> set_back_;
};

}  // namespace

void run_import_all(const AllTablesSpec& spec, const std::stop_token& stop, Progress* progress) {
  AllTables(spec, stop, progress).run();
}

}  // namespace ladle
