#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "server/settings.h"
#include "sqoop2/repository.h"

namespace ladle::server {

/// What a job's runs have come to since the server started.
struct Totals {
  std::map<sqoop2::State, int64_t> runs;
  int64_t rows = 0;
  int64_t bytes = 0;
  double seconds = 0;
};

/// Runs jobs in the order in which they were started, each in a process of its own. A job has one run at a time.
/// Thread-safe, and only `start` and `stop` wait for the store.
class Scheduler {
 public:
  /// Closes the runs that an earlier server left open. This process owns the repository, which must outlive it.
  Scheduler(sqoop2::Repository& repository, const Settings& settings);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Cancels every run, and waits for it.
  ~Scheduler();

  /// The caller keeps the job from being started, changed or removed meanwhile. Refuses one that is running.
  sqoop2::Run start(const sqoop2::Job& job, const std::string& user);
  /// Returns the run once it has ended, which may yet be in success. Without an `id`, it refuses a job that is not
  /// running. With one, it stops only that run, and returns it as it is if it has ended.
  sqoop2::Run stop(const sqoop2::Job& job, const std::string& user, std::optional<int64_t> id);
  /// Cancels every run, without waiting.
  void close();

  /// Refuses a job whose run is queued or running.
  void require_idle(const sqoop2::Job& job) const;
  /// For a job that has been removed.
  void forget(int64_t job);

  /// Whether the job is queued, and no place is free for it.
  bool must_wait(int64_t job) const;
  std::optional<sqoop2::Run> latest(int64_t job) const;
  /// These two are by job.
  std::map<int64_t, sqoop2::Run> latest_runs() const;
  std::map<int64_t, Totals> totals() const;

 private:
  void recover(int64_t job);
  void work();
  sqoop2::Run follow(sqoop2::Run run);
  void finish(sqoop2::Run run);

  sqoop2::Repository& repository_;
  const Settings& settings_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, sqoop2::Run> latest_;
  std::map<int64_t, Totals> totals_;
  std::deque<int64_t> queued_jobs_;
  int busy_workers_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> workers_;
};

/// Why a task cannot log in to the database of a link, whose values have their secrets; empty if it can.
std::string try_link(const sqoop2::Link& link, const Settings& settings);

}  // namespace ladle::server
