#pragma once

#include <span>
#include <stop_token>
#include <string>

#include "storage/file_system.h"

namespace ladle {
namespace db {
class Connection;
}

/// What a task makes its reader and its writer from, besides their plans.
///
/// A task has a thread, called a lane, for each connection or file. A job on one machine is one task with several
/// lanes, and a job on a cluster is several tasks with one lane each.
struct TaskContext {
  /// The number of its first lane among those of the whole job.
  int number = 0;
  int lanes = 1;
  /// Letters and digits that no other attempt at a task has. Empty in the job's own process, which makes only one.
  std::string attempt;
  /// In another process: each lane's connection in the job's snapshot, if any, and a folder for files that only the job
  /// reads.
  std::span<db::Connection*> connections;
  Location exchange;
  std::stop_token stop;
};

}  // namespace ladle
