#include "sync/follower.h"

#include <algorithm>
#include <future>

#include "core/clock.h"
#include "core/pause.h"
#include "core/stopwatch.h"
#include "engine/parallel.h"
#include "option/settings.h"

namespace ladle::sync {
namespace {

using Step = LogTable::Step;
using Steady = std::chrono::steady_clock;

/// A window ends at either.
struct WindowSize {
  size_t bytes;
  double seconds;
};
// A commit of files costs much whatever it holds, and leaves files that readers have to open.
constexpr WindowSize kSmallWindows{.bytes = size_t{24} << 20, .seconds = 0.25};
constexpr WindowSize kLargeWindows{.bytes = size_t{1} << 30, .seconds = 5};

constexpr double kSecondsBetweenSaves = 2;
// Looking at all tables takes at most this share of the time.
constexpr double kLookingShare = 50;
constexpr auto kTimeToRetry = std::chrono::seconds(10);
constexpr int kMostRounds = 10;

void save_positions(std::deque<LogTable>& tables, store::SyncStore& store) {
  std::map<std::string, store::SyncedTable> moved;
  for (LogTable& table : tables) {
    table.note_position();
    if (auto record = table.job().take_unsaved()) moved[table.job().table().name] = std::move(*record);
  }
  if (!moved.empty()) store.save(moved);
}

/// One reading of the logs, for the tables as they were at its start.
class Round {
 public:
  Round(Logs& logs, std::deque<LogTable>& tables, store::SyncStore& store, Metrics& metrics, const Following& how)
      : logs_(logs),
        tables_(tables),
        store_(store),
        metrics_(metrics),
        how_(how),
        size_(tables.front().job().spec().sink().syncing.commits_cheaply ? kSmallWindows : kLargeWindows) {
    std::map<db::ChangeLog*, std::vector<db::Followed>> followed;
    for (LogTable& table : tables) {
      if (table.step() != Step::kFollow) continue;
      active_.push_back({.table = &table, .first = rules_.size()});
      is_secret_ |= !table.job().table().settings().masks.empty();
      for (size_t i = 0; i < table.shards().size(); ++i) {
        const LogTable::Shard& shard = table.shards()[i];
        readers_[shard.log].shards.push_back(rules_.size());
        rules_.push_back(&shard.rules);
        db::Followed& own = followed[shard.log].emplace_back(&shard.logged, table.position(i), shard.rules.is_history);
        for (const size_t part : shard.rules.key) own.key.push_back(shard.rules.columns[part]);
      }
    }
    for (auto& [log, reader] : readers_) reader.reader = log->read(std::move(followed[log]));
  }

  /// Returns whether any table has been altered, so that it takes another round.
  bool run(std::optional<Steady::time_point>& until) {
    std::stop_source applied;
    applied.request_stop();
    for (Read read = read_window(applied.get_token());;) {
      applied = {};
      const bool is_last = until ? Steady::now() >= *until : read.has_reached_end;
      auto next = std::async(std::launch::async,
                             [&] { return is_last ? wait(applied.get_token()) : read_window(applied.get_token()); });
      const bool ends = apply_while_reading(read, is_last, applied, until);
      Read following = next.get();
      if (ends || since_saved_.seconds() >= kSecondsBetweenSaves) save_and_release();
      if (ends) return has_altered_;
      read = std::move(following);
    }
  }

 private:
  struct Active {
    LogTable* table;
    /// The number of its first shard in a window.
    size_t first;
  };

  struct Reading {
    std::unique_ptr<db::LogReader> reader;
    std::vector<size_t> shards;
  };

  struct Read {
    std::unique_ptr<capture::Window> window;
    /// For each shard.
    std::vector<std::string> positions;
    bool has_reached_end = true;
    /// As in Metrics.
    int64_t fresh_at = INT64_MAX;
  };

  // It goes on for at least as long as the window before it is being applied.
  Read read_window(const std::stop_token& applied) {
    Read read{.window = std::make_unique<capture::Window>(rules_, is_secret_),
              .positions = std::vector<std::string>(rules_.size())};
    capture::Window& window = *read.window;
    const Stopwatch stopwatch;
    const auto is_over = [&](const db::LogReader& reader, size_t turn) {
      if (is_abandoned_ || window.bytes() * readers_.size() >= size_.bytes * turn) return true;
      if (!how_.until) return reader.has_reached_end();
      return stopwatch.seconds() * static_cast<double>(readers_.size()) >= size_.seconds * static_cast<double>(turn) &&
             (applied.stop_requested() || turn < readers_.size());
    };
    size_t turn = 0;
    for (const auto& [log, reading] : readers_) {
      const auto& [reader, shards] = reading;
      window.listen_to(shards);
      int64_t fresh_at = 0;
      ++turn;
      while (!is_over(*reader, turn)) {
        const int64_t asked = now_millis();
        fresh_at = reader->read(window) ? std::max(fresh_at, window.latest_time() / 1000) : asked;
      }
      for (auto&& [shard, position] : std::views::zip(shards, reader->positions()))
        read.positions[shard] = std::move(position);
      read.has_reached_end &= reader->has_reached_end();
      read.fresh_at = std::min(read.fresh_at, fresh_at);
    }
    window.close();
    wait(applied);
    return read;
  }

  Read wait(const std::stop_token& applied) {
    while (pause_for(std::chrono::seconds(1), applied)) {
      for (const auto& [log, reading] : readers_) reading.reader->stay_connected();
    }
    return {};
  }

  // Returns whether the round ends with this window.
  bool apply_while_reading(Read& read, bool is_last, std::stop_source& applied,
                           std::optional<Steady::time_point>& until) {
    bool ends = true;
    const ScopeExit let_reader_go([&] {
      is_abandoned_ = ends;
      applied.request_stop();
    });
    apply(read);
    const auto needs_copy = [](const LogTable& table) { return table.step() == Step::kCopy && table.is_copy_due(); };
    if (read.has_reached_end) std::ranges::for_each(tables_, &LogTable::finish_reading);
    if (until && has_failed_) until = std::min(*until, Steady::now() + kTimeToRetry);
    ends = is_last || active_.empty() || (until && (has_altered_ || std::ranges::any_of(tables_, needs_copy)));
    return ends;
  }

  void apply(Read& read) {
    std::vector<LogTable*> looked_at;
    const bool looks_at_all = how_.until && since_look_.seconds() > kLookingShare * look_seconds_;
    for (const auto& [table, first] : active_) {
      const bool has_work = table->has_work(*read.window, first);
      if (has_work) learn_columns(*table);
      // Rows that do not fit may only have a new column, which the next round can read.
      if (has_work || looks_at_all || table->is_doubted(*read.window, first)) looked_at.push_back(table);
    }
    const Stopwatch looking;
    const std::vector<LogTable*> altered = logs_.find_altered(looked_at);
    if (looks_at_all) std::tie(look_seconds_, since_look_) = std::pair(looking.seconds(), Stopwatch());
    has_altered_ |= !altered.empty();
    leave_behind(altered);

    const size_t threads = mappers(tables_.front().job().spec().options);
    in_parallel(active_.size(), threads, how_.context.stop, [&](size_t i, const std::stop_token& /*stop*/) {
      const auto& [table, first] = active_[i];
      table->apply(*read.window, first, std::span(read.positions).subspan(first, table->shards().size()), how_.ties,
                   how_.context);
      if (table->step() == Step::kFollow) metrics_.set_fresh(table->job().table().name, read.fresh_at);
    });
    read.window.reset();
    leave_behind({});
  }

  // One that has just been altered is found out next.
  void learn_columns(LogTable& table) try { table.learn_columns(how_.context.stop); } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    if (logs_.find_altered(std::array{&table}).empty()) table.fail(error.what());
  }

  // With those that no longer follow.
  void leave_behind(std::span<LogTable* const> altered) {
    std::erase_if(active_, [&](const Active& active) {
      has_failed_ |= active.table->step() == Step::kNone;
      return active.table->step() != Step::kFollow || std::ranges::contains(altered, active.table);
    });
  }

  void save_and_release() {
    save_positions(tables_, store_);
    std::map<db::ChangeLog*, std::vector<std::string>> needed;
    for (LogTable& table : tables_) {
      for (size_t i = 0; i < table.shards().size() && table.needs_log(); ++i) {
        if (!table.position(i).empty()) needed[table.shards()[i].log].push_back(table.position(i));
      }
    }
    for (const auto& [log, reading] : readers_) reading.reader->release(needed[log]);
    if (how_.until) logs_.measure(metrics_, false);
    since_saved_ = {};
  }

  Logs& logs_;
  std::deque<LogTable>& tables_;
  store::SyncStore& store_;
  Metrics& metrics_;
  const Following& how_;
  WindowSize size_;

  std::vector<Active> active_;
  std::vector<const capture::Rules*> rules_;
  bool is_secret_ = false;
  std::map<db::ChangeLog*, Reading> readers_;
  std::atomic<bool> is_abandoned_ = false;

  bool has_altered_ = false;
  bool has_failed_ = false;
  Stopwatch since_saved_;
  Stopwatch since_look_;
  double look_seconds_ = 0;
};

std::vector<LogTable*> tables_at(std::deque<LogTable>& tables, Step step) {
  std::vector<LogTable*> found;
  for (LogTable& table : tables) {
    if (table.step() == step) found.push_back(&table);
  }
  return found;
}

}  // namespace

bool follow_logs(Logs& logs, std::deque<LogTable>& tables, store::SyncStore& store, Metrics& metrics,
                 const Following& how) {
  std::optional<Steady::time_point> until = how.until;
  bool is_served = true;
  for (int round = 1;; ++round) {
    is_served &= !logs.survey(true);
    if (!is_served && until) break;
    const std::vector<LogTable*> copied = tables_at(tables, Step::kCopy);
    how.copy(copied, true);
    how.copy(tables_at(tables, Step::kCopyWhole), false);
    if (until && std::ranges::contains(copied, Step::kNone, &LogTable::step))
      until = std::min(*until, Steady::now() + kTimeToRetry);
    if (tables_at(tables, Step::kFollow).empty()) break;
    for (const auto& [server, log] : logs.servers()) {
      if (round == 1 || until) log->mark_end();
    }
    const bool has_altered = Round(logs, tables, store, metrics, how).run(until);
    if (until ? Steady::now() >= *until : !has_altered && tables_at(tables, Step::kCopy).empty()) break;
    if (!until && round == kMostRounds) fail(ErrorKind::kTransient, "The source's tables keep being altered.");
    while (until && tables_at(tables, Step::kFollow).empty() &&
           !std::ranges::all_of(tables_at(tables, Step::kCopy), &LogTable::is_copy_due))
      if (!pause_for(std::chrono::milliseconds(100), how.context.stop)) throw_if_stopped(how.context.stop);
  }
  save_positions(tables, store);
  logs.measure(metrics, true);
  return is_served;
}

}  // namespace ladle::sync
