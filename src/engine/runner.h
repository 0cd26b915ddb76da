#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/task.h"

namespace ladle {

/// A job that a runner has submitted.
struct ClusterJob {
  std::string application;
  std::string tracking_url;
};

/// Counters that another thread may watch.
struct Progress {
  std::atomic<int64_t> rows = 0;
  /// 0 while unknown. A transfer sets it unless its caller has.
  std::atomic<int64_t> expected_rows = 0;
  /// Called on the job's thread, and again if it starts over. May be empty.
  std::function<void(const ClusterJob&)> on_submitted;

  /// `activity` says what is under way, whichever thread asks.
  void show(std::function<std::string()> activity) {
    activity_ = std::make_shared<const std::function<std::string()>>(std::move(activity));
  }
  std::string activity() const {
    const auto shown = activity_.load();
    return shown ? (*shown)() : "";
  }

 private:
  std::atomic<std::shared_ptr<const std::function<std::string()>>> activity_;
};

/// A transfer that has been planned.
struct Work {
  Source& source;
  Sink& sink;
  ReadPlan reading;
  WritePlan writing;
  /// The runner fills in TaskPlan::share for each task.
  TaskPlan task;
  /// Either may be null.
  Throttle* throttle;
  Progress* progress;
  std::stop_token stop;
};

struct WorkDone {
  std::vector<TaskReport> reports;
  /// Hadoop's id for the job, if it ran on a cluster.
  std::string job;
};

/// Where tasks run.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Its tasks are in other processes.
  virtual bool is_remote() const = 0;
  /// Divides the source, and runs a Task for each share. One attempt at each is adopted by the source, which is then
  /// finished, and by the sink. Throws a usage Error, before any task starts, for an end that they could not reach.
  virtual WorkDone run(const Work& work) = 0;
};

/// One task, on threads of this process. Thread-safe.
Runner& thread_runner();

}  // namespace ladle
