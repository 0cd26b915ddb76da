#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "engine/route.h"

namespace ladle {

class Throttle;

/// All that a task is told, whichever runner starts it.
struct TaskPlan {
  Route route;
  Share share;
  /// As WritePlan::details.
  Packed writing;
  AllowedLosses allowed_losses;
  /// Go on past the values that would stop the job, and list them.
  bool survey = false;
  /// How often a lane may get a new connection for the split that it is at.
  int reconnections = 0;
};

/// The values of one column that would stop a job for one reason.
struct Obstacle {
  /// The error for one of them.
  std::string first;
  int64_t values = 0;
};

struct TaskReport {
  TaskResult written;
  LossCounts losses;
  /// Only from a survey.
  std::vector<Obstacle> obstacles;
  /// From Reader::close and Writer::close.
  Packed read;
  Packed staged;
};

/// How a process makes the two ends of a task.
struct TaskEnds {
  OpenReader reader;
  OpenWriter writer;
};

/// One attempt at a task. Its runner calls these in order.
class Task {
 public:
  Task(TaskPlan plan, TaskEnds ends, TaskContext context);

  /// Passes every row to the writer, and adds to `rows` as it goes. Either pointer may be null.
  void read(Throttle* throttle, std::atomic<int64_t>* rows);
  /// Has the writer finish what it has been given.
  void stage();
  /// TaskReport::read is there after `read`, and the whole report after `stage`.
  const TaskReport& report() const { return report_; }
  void commit(const std::string& permit) { writer_->commit(permit); }

 private:
  TaskPlan plan_;
  OpenReader open_reader_;
  TaskContext context_;
  std::unique_ptr<Writer> writer_;
  TaskReport report_;
};

}  // namespace ladle
