#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/setback.h"
#include "engine/task.h"
#include "engine/throttle.h"

/// What a job and its tasks tell each other, through the files of run_folder.h.
namespace ladle::yarn {

/// What every task needs to know from its start.
struct TaskSetup {
  /// As YarnOptions::job.
  std::string job;
  /// All of the job's properties, secrets too.
  Properties site;
  std::optional<db::Invitation> invitation;
  /// The class path for JDBC drivers, within a task's working directory.
  std::string class_path;
  bool verbose = false;
};

/// One task's part of a transfer.
struct Piece {
  /// As in TaskContext.
  int number = 0;
  Share share;
  /// If set, only the attempt that has this database session sees the rows of the right moment.
  std::string session;
};

/// One transfer.
struct Order {
  /// By task. Not every task need have one.
  std::map<int, Piece> pieces;
  /// Without its share.
  TaskPlan plan;
  WriteRules rules;
  /// For one task.
  RateLimits limits;
  /// No other order will follow.
  bool is_last = false;
  /// If set, later orders will be for that task alone, so the others may end.
  std::optional<int> only_task;
};

/// A piece has been staged.
struct Report {
  /// Names the attempt's snapshot.
  std::string session;
  TaskReport task;
};

struct Failure {
  ErrorKind kind = ErrorKind::kInternal;
  std::optional<Setback::Cause> setback;
  std::string message;
};

}  // namespace ladle::yarn
