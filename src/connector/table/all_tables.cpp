#include "connector/table/all_tables.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "connector/table/snapshot.h"
#include "connector/table/source.h"
#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "core/stopwatch.h"
#include "db/drivers/drivers.h"

namespace ladle {
namespace {

// Below this many values, a table is over before planning its ranges would have paid.
constexpr double kLargeTable = 500'000;

struct SizedTable {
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
  std::vector<db::Connection*> take(const SizedTable& work) {
    std::unique_lock lock(mutex_);
    const auto wanted = [&] { return work.is_large() && work.selection.split_key ? std::max<size_t>(shared_, 1) : 1; };
    returned_.wait(lock, [&] { return free_.size() >= wanted(); });
    std::vector<db::Connection*> taken(free_.end() - static_cast<ptrdiff_t>(wanted()), free_.end());
    free_.resize(free_.size() - taken.size());
    if (ties_up(work)) --shared_;
    return taken;
  }

  void give_back(const SizedTable& work, const std::vector<db::Connection*>& taken) {
    const std::scoped_lock lock(mutex_);
    free_.insert(free_.end(), taken.begin(), taken.end());
    if (ties_up(work)) ++shared_;
    returned_.notify_one();
  }

 private:
  static bool ties_up(const SizedTable& work) { return work.is_large() && !work.selection.split_key; }

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<db::Connection*> free_;
  size_t shared_;
};

class AllTables {
 public:
  AllTables(const AllTablesRead& all, const std::stop_token& stop, Progress* progress)
      : all_(all), common_(all.read_of("")), readers_(all.request.readers), stop_(stop), progress_(progress) {}

  void run(const RetryPolicy& retry) {
    try {
      repeat_after_setbacks(retry, stop_, progress_, [this](Attempt&) { import_those_left(); });
    } catch (const Error& error) {
      if (!chosen_ || stop_.stop_requested()) throw;
      for (const std::string& table : left_)
        all_.each.on_done({.table = table, .error = error.what(), .snapshot = round_});
    }
  }

 private:
  void choose(db::Connection& connection) {
    const std::string& schema = common_.rows.schema;
    left_ = all_.choose(connection.list_tables(schema, false));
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
    all_.each.approve(left_);
    chosen_ = true;
  }

  void import_those_left() {
    ++round_;
    setback_ = nullptr;
    const std::unique_ptr<db::Connection> first = db::connect_database(common_.database, stop_);
    if (!chosen_) choose(*first);
    if (any_published_)
      log::warning(fmt::format("The tables that are left are read as of a later moment than the others: {:.500}.",
                               join(left_, ", ")));
    db::Scope scope;
    std::vector<SizedTable> tables;
    for (const std::string& table : std::vector(left_)) {
      guarded(table, [&](Attempt&) {
        SizedTable work{.table = table, .selection = select_rows(*first, read_of(table).rows, readers_ > 1)};
        work.rows = estimate_rows(*first, work.selection).value_or(db::Estimate{}).rows;
        scope.tables.push_back(work.selection.rows.from);
        tables.push_back(std::move(work));
        return false;
      });
      if (setback_) std::rethrow_exception(setback_);
    }
    if (tables.empty()) return;
    std::ranges::stable_sort(tables, std::greater(), &SizedTable::values);
    // A table that brings its connection down every time must not keep the others from their turn.
    std::ranges::stable_partition(tables, [&](const SizedTable& work) { return !set_back_.contains(work.table); });
    for (const SizedTable& work : tables) {
      if (progress_ != nullptr) progress_->expected_rows += static_cast<int64_t>(work.rows);
    }

    if (all_.request.is_remote) {
      import_remotely(*first, scope, tables);
    } else {
      import_on_threads(*first, scope, tables);
    }
    throw_if_stopped(stop_);
    if (setback_) std::rethrow_exception(setback_);
  }

  // The same tasks take one table after another.
  void import_remotely(db::Connection& first, const db::Scope& scope, const std::vector<SizedTable>& tables) {
    const auto is_divided = [](const SizedTable& work) { return work.is_large() && work.selection.split_key; };
    Snapshot snapshot(first, scope, std::ranges::any_of(tables, is_divided) ? readers_ : 1, common_.database, stop_,
                      true);
    const ScopeExit end(all_.each.on_snapshot_end);
    for (const SizedTable& work : tables) {
      if (stop_.stop_requested() || has_setback()) break;
      std::vector<db::Connection*> readers = is_divided(work) ? snapshot.readers() : std::vector{&first};
      import(work, snapshot, readers);
    }
  }

  void import_on_threads(db::Connection& first, const db::Scope& scope, const std::vector<SizedTable>& tables) {
    Snapshot snapshot(first, scope, readers_, common_.database, stop_, false);
    Pool pool(snapshot.readers());
    std::list<std::future<void>> running;
    for (const SizedTable& work : tables) {
      std::vector<db::Connection*> readers = pool.take(work);
      if (stop_.stop_requested() || has_setback()) break;
      running.remove_if(
          [](auto& import) { return import.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
      running.push_back(std::async(std::launch::async, [&, readers = readers]() mutable {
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

  TableRead read_of(const std::string& table) const {
    TableRead read = all_.read_of(table);
    if (filters_.contains(table)) read.rows.where = filters_.at(table);
    return read;
  }

  void import(const SizedTable& work, Snapshot& snapshot, std::span<db::Connection*> readers) {
    guarded(work.table, [&](Attempt& attempt) {
      if (readers_ > 1 && work.is_large() && !work.selection.obstacle.empty())
        note_fewer_readers(1, work.selection.obstacle);
      all_.each.move(work.table, *make_table_source(read_of(work.table), work.selection, snapshot, readers), attempt);
      return true;
    });
  }

  // Reports the table as done if `step` says that it is, or fails for good.
  void guarded(const std::string& table, const std::function<bool(Attempt&)>& step) {
    const Stopwatch stopwatch;
    TableOutcome outcome{.table = table, .snapshot = round_};
    Attempt attempt;
    try {
      if (!step(attempt)) return;
    } catch (const std::exception& error) {
      if (stop_.stop_requested()) return;
      if (attempt.can_get_over(error, round_ > 1)) {
        const std::scoped_lock lock(reporting_);
        if (!setback_) setback_ = std::current_exception();
        set_back_.insert(table);
        return;
      }
      outcome.error = error.what();
    }
    outcome.seconds = stopwatch.seconds();
    const std::scoped_lock lock(reporting_);
    std::erase(left_, table);
    any_published_ = any_published_ || outcome.error.empty();
    all_.each.on_done(outcome);
  }

  const AllTablesRead& all_;
  TableRead common_;
  int readers_;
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

void read_all_tables(const AllTablesRead& all, const RetryPolicy& retry, const std::stop_token& stop,
                     Progress* progress) {
  AllTables(all, stop, progress).run(retry);
}

}  // namespace ladle
