#include "sync/recorder.h"

#include "core/clock.h"
#include "core/log.h"

namespace ladle::sync {
namespace {

constexpr std::chrono::milliseconds kBetweenSaves{50};
constexpr std::chrono::seconds kBetweenStatuses{2};
// Tonight's run must not count on what last night's had finished.
constexpr std::chrono::milliseconds kLongestPause = std::chrono::hours(12);

// One that failed before it came to any table has changed nothing.
bool has_left_work(const store::Run& run) {
  return run.outcome == store::kKilled || run.outcome == store::kRunning ||
         (run.outcome == store::kFailed && !run.rows);
}

}  // namespace

Recorder::Recorder(store::SyncStore& store, const Metrics& metrics, const Progress* progress)
    : store_(store), metrics_(metrics), progress_(progress) {
  begin();
  saver_ = std::jthread([this](const std::stop_token& stop) { keep_saving(stop); });
}

// A run that goes on after several that were killed counts on all of them.
void Recorder::begin() {
  store::Run last;
  for (store::Run& run : store_.runs(1)) last = std::move(run);
  if (last.outcome == store::kRunning) {
    last.outcome = store::kKilled;
    store_.save({}, &last);
  }
  run_ = {.number = last.number + 1,
          .started = now_millis(),
          .outcome = std::string(store::kRunning),
          .details = {.user = store::user_at_host(), .source = last.details.source, .target = last.details.target}};
  std::vector<store::Run> runs = has_left_work(last) ? store_.runs(store::History::kRunsKept) : decltype(runs)();
  for (; !runs.empty() && has_left_work(runs.back()); runs.pop_back())
    goes_on_from_ = std::max(runs.back().started, run_.started - kLongestPause.count());
  store_.save({}, &run_);
}

void Recorder::set_ends(std::string_view source, std::string_view target) {
  const std::scoped_lock lock(mutex_);
  run_.details.source = redact(source);
  run_.details.target = redact(target);
}

void Recorder::add(const std::string& table, store::SyncedTable record) {
  const std::scoped_lock lock(mutex_);
  unsaved_[table] = std::move(record);
  added_.notify_one();
}

void Recorder::count(const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  const auto& [ended, target, result] = outcome.done;
  run_.rows = run_.rows.value_or(0) + (result ? result->rows() : 0);
  if (result) run_.details.add_result(ended.table, result->transfer, result->commit);
  if (outcome.status == Outcome::Status::kFailed) run_.details.add_failure(ended.table, ended.error);
}

store::Run Recorder::run_so_far() const {
  store::Run run = run_;
  if (progress_ != nullptr) run.details.take_progress(*progress_);
  // Changes from a log are counted only as they are committed.
  run.details.rows_read = std::max(run.details.rows_read, run.rows.value_or(0));
  return run;
}

void Recorder::finish(std::string_view outcome, std::string_view message) {
  saver_ = {};
  store::Run run = run_so_far();
  run.ended = now_millis();
  run.outcome = outcome;
  run.message = redact(message);
  if (outcome == store::kSucceeded) run.rows = run.rows.value_or(0);
  const store::SyncStatus status = metrics_.status();
  store_.save(unsaved_, &run, &status);
}

void Recorder::keep_saving(const std::stop_token& stop) {
  auto status_due = std::chrono::steady_clock::now() + kBetweenStatuses;
  std::unique_lock lock(mutex_);
  while (true) {
    added_.wait_until(lock, stop, status_due, [this] { return !unsaved_.empty(); });
    if (stop.stop_requested()) return;
    std::map<std::string, store::SyncedTable> records = std::exchange(unsaved_, {});
    const store::Run run = run_so_far();
    lock.unlock();
    try {
      if (std::chrono::steady_clock::now() < status_due) {
        store_.save(records);
      } else {
        const store::SyncStatus status = metrics_.status();
        store_.save(records, &run, &status);
        status_due = std::chrono::steady_clock::now() + kBetweenStatuses;
      }
    } catch (const std::exception& error) {
      // `finish` tries again, and has a caller to tell.
      log::debug(error.what());
      lock.lock();
      unsaved_.merge(records);
      added_.wait_for(lock, stop, kBetweenStatuses, [] { return false; });
      continue;
    }
    lock.lock();
    added_.wait_for(lock, stop, kBetweenSaves, [] { return false; });
  }
}

}  // namespace ladle::sync
