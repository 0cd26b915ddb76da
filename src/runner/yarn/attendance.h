#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "core/stopwatch.h"
#include "engine/transfer.h"
#include "runner/yarn/run_folder.h"

namespace ladle::yarn {

/// An attempt's contact with the job and with Hadoop. A thread of its own shows both of them its progress, and stops
/// work that the job no longer wants.
class Attendance {
 public:
  using Names = std::set<std::string, std::less<>>;

  /// The job counts as dead once its lease has not been renewed for `lease`.
  Attendance(Location folder, int task, std::string attempt, std::chrono::milliseconds lease, std::stop_token stop);

  /// Stops when the process is told to, or the job is found to be gone.
  std::stop_token stop() const { return stop_.get_token(); }

  /// The names in the run's folder. Throws if the job is gone, and then removes the folder, which holds its secrets.
  Names look();
  /// Looks again and again until `done` returns true.
  void await(const std::function<bool(const Names&)>& done);

  /// The token stops also when that order is withdrawn.
  std::stop_token begin(int order);
  Progress& progress() { return progress_; }
  /// Adds to the counters that YARN shows.
  void end(const TaskResult& written);

 private:
  void beat();
  void count_rows(int64_t rows);

  Location folder_;
  std::chrono::milliseconds lease_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_process_stop_;

  std::mutex mutex_;
  std::stop_source order_stop_;
  int order_ = 0;
  int64_t counted_ = 0;  // Of this order's rows.
  int64_t renewed_ = 0;
  Stopwatch since_renewal_;

  Progress progress_;
  Note posted_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread heart_;  // Last, so that it ends before the members that it uses.
};

/// Adds to one of the job's counters in the group Ladle.
void add_to_counter(std::string_view name, int64_t amount);

}  // namespace ladle::yarn
