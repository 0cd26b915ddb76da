#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/run.h"

namespace ladle::server {

/// Some jobs that the web page shows.
struct JobSource {
  /// sqoop2, job or sync.
  std::string kind;
  /// What the store is called. Empty for the server's own.
  std::string store;
  /// Null if there is no store there yet. Called on any thread, and again after a failure.
  std::function<std::unique_ptr<store::History>()> open;

  /// As the page's addresses have it.
  std::string id() const { return store.empty() ? kind : kind + "@" + store; }
};

/// In the order in which they need an operator.
enum class RunState : uint8_t {
  kFailed,
  kKilled,
  kUnknown,
  kRunning,
  kStarting,
  kQueued,
  kStopped,
  kSucceeded,
  kNever
};
std::string_view name_of(RunState state);

/// What lists show of a run. It is small, since all runs are held in memory.
struct BriefRun {
  BriefRun() = default;
  explicit BriefRun(const store::Run& run);

  bool is_live() const { return state >= RunState::kRunning && state <= RunState::kQueued; }
  /// Nothing for one that never began, or whose end is not known.
  std::optional<int64_t> millis(int64_t now) const;

  int64_t number = 0;
  int64_t started = 0;
  /// 0 if it is not known.
  int64_t ended = 0;
  /// Those that it has read while it is live, and then those that it committed.
  std::optional<int64_t> rows;
  int64_t changed_values = 0;
  RunState state = RunState::kNever;
  bool began = false;
  /// The start of it.
  std::string error;
};

struct WatchedJob {
  store::Standing standing;
  BriefRun latest;
  /// Oldest first. Never null.
  std::shared_ptr<const std::vector<BriefRun>> earlier;
};

struct Sighting {
  std::vector<WatchedJob> jobs;
  /// Unless it is empty, the jobs are as they were when they could last be read.
  std::string problem;
};

/// Reads one source on a thread of its own, so that a store which hangs does not keep the page from showing the others.
/// A job's earlier runs are read again only when it has a new one. Thread-safe.
class JobWatch {
 public:
  explicit JobWatch(JobSource source) : source_(std::move(source)) {}

  const JobSource& source() const { return source_; }

  /// Starts to read, unless it is still at it.
  void refresh();
  /// What that has found or, if it takes more than a few seconds, what was found before. Never null.
  std::shared_ptr<const Sighting> wait();
  /// Nothing if there is none, or if the store cannot be asked now.
  std::optional<store::Run> find_run(const std::string& job, int64_t number);

 private:
  void read();
  bool has_same_history(const WatchedJob& old, const BriefRun& latest);
  std::vector<WatchedJob> read_jobs(const Sighting& before);

  JobSource source_;
  std::timed_mutex history_mutex_;
  std::unique_ptr<store::History> history_;

  /// For the rest.
  std::mutex mutex_;
  std::shared_ptr<const Sighting> seen_ = std::make_shared<Sighting>();
  std::chrono::steady_clock::time_point next_try_;
  std::chrono::steady_clock::time_point reading_due_;
  std::shared_future<void> reading_;
};

}  // namespace ladle::server
