#include "connector/table/all_tables.h"

#include <algorithm>
#include <future>
#include <list>
#include <map>
#include <set>

#include "connector/table/reader_pool.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "db/drivers/drivers.h"

namespace ladle {
namespace {

// Below this many values, a table is over before planning its ranges would have paid.
constexpr double kLargeTable = 500'000;

/// One server's part in one round.
struct Server {
  db::ConnectOptions database;
  std::unique_ptr<db::Connection> first;
  db::Scope scope;
  std::unique_ptr<Snapshot> snapshot;
  /// As they are now, after any that were lost have been replaced.
  std::vector<db::Connection*> readers;
};

struct PlannedTable {
  struct Shard {
    const TableRead& read;
    Server& server;
    Selection selection;
    std::unique_ptr<Increments> increments;
  };

  const TableOfMany& table;
  std::vector<Shard> shards;
  double rows = 0;
  double values = 0;

  void add_size(const Shard& shard) {
    const double guess = estimate_rows(*shard.server.first, shard.selection).value_or(db::Estimate{}).rows;
    rows += guess;
    values += guess * static_cast<double>(shard.selection.width);
  }

  ReaderPool::Need need() const {
    if (values < kLargeTable) return ReaderPool::Need::kOne;
    return shards.front().selection.split_key ? ReaderPool::Need::kAll : ReaderPool::Need::kOneForLong;
  }
};

class AllTables {
 public:
  AllTables(const AllTablesRead& all, const std::stop_token& stop, Progress* progress)
      : all_(all), readers_(all.common.request.readers), stop_(stop), progress_(progress) {}

  void run(const RetryPolicy& retry) {
    try {
      repeat_after_setbacks(retry, stop_, progress_, [this](Attempt&) { import_those_left(); });
    } catch (const Error& error) {
      if (!tables_ || stop_.stop_requested()) throw;
      for (const std::string& table : left_)
        all_.each.on_done({.table = table, .error = error.what(), .snapshot = round_});
    }
  }

 private:
  using Tables = std::list<PlannedTable>;

  Server& server_of(const TableRead& read) {
    if (!servers_.contains(read.server))
      servers_[read.server] = {.database = read.database, .first = db::connect_database(read.database, stop_)};
    return servers_.at(read.server);
  }

  void import_those_left() {
    ++round_;
    setback_ = nullptr;
    const ScopeExit disconnect([this] { servers_.clear(); });
    db::Connection& first = *server_of(all_.common.read).first;
    if (!tables_) {
      tables_ = all_.choose(first);
      for (const TableOfMany& table : *tables_) left_.insert(table.name);
    }
    if (any_published_) {
      log::warning(fmt::format("The tables that are left are read as of a later moment than the others: {:.500}.",
                               join(std::vector(std::from_range, left_), ", ")));
    }
    Tables tables;
    wanted_readers_ = 1;
    seconds_waited_ = 0;
    for (const TableOfMany& table : *tables_) {
      if (left_.contains(table.name)) tables.push_back({.table = table});
    }
    keep_those_that(tables, [this](PlannedTable& work) { look_at(work); });
    if (tables.empty()) return;
    begin_snapshots(tables);
    keep_those_that(tables, plan_in_snapshot);

    tables.sort([](const PlannedTable& a, const PlannedTable& b) { return a.values > b.values; });
    // A table that brings its connection down every time must not keep the others from their turn.
    tables.sort([&](const PlannedTable& a, const PlannedTable& b) {
      return !set_back_.contains(a.table.name) && set_back_.contains(b.table.name);
    });
    for (const PlannedTable& work : tables) {
      if (progress_ != nullptr) progress_->expected_rows += static_cast<int64_t>(work.rows);
    }
    all_.common.request.is_remote ? import_remotely(tables) : import_on_threads(tables);
    throw_if_stopped(stop_);
    if (setback_) std::rethrow_exception(setback_);
  }

  // Those for which `step` does not fail.
  void keep_those_that(Tables& tables, const std::function<void(PlannedTable&)>& step) {
    for (auto work = tables.begin(); work != tables.end();) {
      guarded(work->table.name, [&](Attempt&) {
        step(*work);
        return false;
      });
      throw_if_stopped(stop_);
      if (setback_) std::rethrow_exception(setback_);
      work = left_.contains(work->table.name) ? std::next(work) : tables.erase(work);
    }
  }

  void look_at(PlannedTable& work) {
    for (const auto& [read, request] : work.table.shards) {
      PlannedTable::Shard& shard = work.shards.emplace_back(read, server_of(read));
      shard.server.scope.needs_log_position |= request.needs_log_position;
      if (!read.incremental) {
        shard.selection = select_rows(*shard.server.first, read.rows, readers_ > 1);
        work.add_size(shard);
        wanted_readers_ = readers_;
        continue;
      }
      // A transaction that has outlasted one table's wait would outlast that of each.
      IncrementalSpec spec = *read.incremental;
      const auto wait = static_cast<double>(spec.wait.count());
      if (seconds_waited_ >= wait) spec.wait = {};
      const Stopwatch stopwatch;
      shard.increments = std::make_unique<Increments>(*shard.server.first, read.rows, std::move(spec), readers_ > 1);
      shard.selection = shard.increments->selection();
      wanted_readers_ =
          std::max(wanted_readers_, shard.increments->look(circumstances_of(read, request, work.table.demand, stop_)));
      if (stopwatch.seconds() >= wait) seconds_waited_ += stopwatch.seconds();
    }
  }

  void begin_snapshots(const Tables& tables) {
    for (const PlannedTable& work : tables) {
      for (const PlannedTable::Shard& shard : work.shards)
        shard.server.scope.tables.append_range(shard.selection.scope.tables);
    }
    const bool is_remote = all_.common.request.is_remote;
    const auto is_divided = [](const PlannedTable& work) { return work.need() == ReaderPool::Need::kAll; };
    if (is_remote && std::ranges::none_of(tables, is_divided)) wanted_readers_ = 1;
    for (auto& [name, server] : servers_) {
      server.snapshot =
          std::make_unique<Snapshot>(*server.first, server.scope, wanted_readers_, server.database, stop_, is_remote);
      server.readers = server.snapshot->readers();
    }
  }

  static void plan_in_snapshot(PlannedTable& work) {
    for (PlannedTable::Shard& shard : work.shards) {
      if (!shard.increments) continue;
      shard.selection = shard.increments->plan();
      if (!shard.increments->is_idle()) work.add_size(shard);
    }
  }

  // The same tasks take one table after another.
  void import_remotely(Tables& tables) {
    const ScopeExit end(all_.each.on_snapshot_end);
    for (PlannedTable& work : tables) {
      if (stop_.stop_requested() || has_setback()) break;
      const size_t readers = work.need() == ReaderPool::Need::kAll ? work.shards.front().server.readers.size() : 1;
      import(work, std::vector<size_t>(readers));
    }
  }

  void import_on_threads(Tables& tables) {
    size_t fewest = SIZE_MAX;
    for (const auto& [name, server] : servers_) fewest = std::min(fewest, server.readers.size());
    ReaderPool pool(fewest);
    std::list<std::future<void>> running;
    while (!tables.empty()) {
      Tables next;
      next.splice(next.end(), tables, wait_for_turn(tables));
      const ReaderPool::Need need = next.front().need();
      const std::vector<size_t> readers = pool.take(need);
      if (stop_.stop_requested() || has_setback()) break;
      running.remove_if(
          [](auto& import) { return import.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
      running.push_back(std::async(std::launch::async, [&, need, readers, next = std::move(next)]() mutable {
        import(next.front(), readers);
        pool.give_back(need, readers);
      }));
    }
  }

  // The first table that need not wait for another. If the round is over, any will do.
  Tables::iterator wait_for_turn(Tables& tables) {
    const auto is_ready = [&](const PlannedTable& work) {
      return setback_ ||
             std::ranges::none_of(work.table.after, [&](const auto& other) { return left_.contains(other); });
    };
    std::unique_lock lock(reporting_);
    auto ready = tables.end();
    ended_.wait(lock, stop_, [&] { return (ready = std::ranges::find_if(tables, is_ready)) != tables.end(); });
    return ready == tables.end() ? tables.begin() : ready;
  }

  bool has_setback() {
    const std::scoped_lock lock(reporting_);
    return setback_ != nullptr;
  }

  void import(PlannedTable& work, const std::vector<size_t>& numbers) {
    std::map<Server*, std::vector<db::Connection*>> lent;
    for (const PlannedTable::Shard& shard : work.shards) {
      if (lent.contains(&shard.server)) continue;
      for (const size_t number : numbers) lent[&shard.server].push_back(shard.server.readers[number]);
    }
    guarded(work.table.name, [&](Attempt& attempt) {
      const std::string& obstacle = work.shards.front().selection.obstacle;
      if (readers_ > 1 && work.values >= kLargeTable && !obstacle.empty()) note_fewer_readers(1, obstacle);
      std::vector<std::unique_ptr<Source>> owned;
      std::vector<Source*> sources;
      for (auto& [read, server, selection, increments] : work.shards) {
        owned.push_back(make_table_source(read, selection, std::move(increments), *server.snapshot, lent.at(&server)));
        sources.push_back(owned.back().get());
      }
      all_.each.move(work.table.name, sources, attempt);
      return true;
    });
    for (const auto& [server, connections] : lent) {
      for (size_t i = 0; i < numbers.size(); ++i) server->readers[numbers[i]] = connections[i];
    }
  }

  // Reports the table as done if `step` says that it is, or fails for good.
  void guarded(const std::string& table, const std::function<bool(Attempt&)>& step) {
    const Stopwatch stopwatch;
    const ScopeExit wake([this] { ended_.notify_all(); });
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
    left_.erase(table);
    any_published_ = any_published_ || outcome.error.empty();
    all_.each.on_done(outcome);
  }

  const AllTablesRead& all_;
  int readers_;
  const std::stop_token& stop_;
  Progress* progress_;
  std::optional<std::vector<TableOfMany>> tables_;

  /// These four are of the round.
  int round_ = 0;
  std::map<std::string, Server> servers_;
  int wanted_readers_ = 1;
  double seconds_waited_ = 0;

  std::mutex reporting_;
  std::condition_variable_any ended_;
  std::set<std::string> left_;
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
