#pragma once

#include <memory>
#include <mutex>
#include <stop_token>

#include "connector/iceberg/data_writer.h"

namespace ladle::iceberg {

/// Divides rows among the files of their partitions, in the same memory for any number of those. Thread-safe.
///
/// Each task has one file open, for a partition that fills whole batches. All other rows wait in a Spool that the tasks
/// share, so that a small partition gets one file rather than one from each.
class Partitioner {
 public:
  /// `files` must outlive it. Waiting rows are written on up to `threads` threads.
  Partitioner(DataFiles& files, int threads, std::stop_token stop);

  /// Batches have come through `field_converter`, and may lack columns at their end, which are then NULL.
  /// The writer must not outlive the partitioner.
  std::unique_ptr<LaneWriter> open_writer();
  /// Once every writer is closed: writes the rows that still wait.
  TaskResult finish();

 private:
  class Waiting;
  class Task;

  std::shared_ptr<Waiting> join();
  TaskResult leave(const std::shared_ptr<Waiting>& waiting);

  DataFiles& files_;
  int threads_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::shared_ptr<Waiting> current_;
  std::mutex writing_;
};

}  // namespace ladle::iceberg
