#pragma once

#include <climits>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/source.h"

/// Where rows go. A Sink plans and commits in the job's process, and a Writer stages in a task's.
namespace ladle {

class Rejects;

/// What was staged.
struct TaskResult {
  int64_t rows = 0;
  int64_t bytes = 0;
  int files = 0;
  /// Text values that needed quotes which the user had not asked for.
  int64_t quoted = 0;

  void operator+=(const TaskResult& other) {
    rows += other.rows;
    bytes += other.bytes;
    files += other.files;
    quoted += other.quoted;
  }
};

/// Stages one lane's rows, where nobody sees them before the commit. None is closed before all of a task's are open.
class LaneWriter {
 public:
  virtual ~LaneWriter() = default;

  /// `batch` has the columns of WritePlan::stored.
  virtual void write(const Batch& batch, LossLog& losses) = 0;
  virtual TaskResult close() = 0;
};

struct Staged {
  /// For Sink::adopt.
  Packed details;
  /// The rows that the lanes left to be staged together, and have not counted.
  TaskResult gathered;
  LossCounts losses;
};

/// One attempt at one task. Whatever it stages must go with it, or else with the Sink, unless that adopts it.
class Writer {
 public:
  virtual ~Writer() = default;

  /// How a column gets from the kind that it arrives in to the stored one. For one thread.
  virtual Converter converter(size_t /*column*/, const Column& from, const Column& stored, const Zone& zone) const {
    return make_converter(from, stored, zone, false);
  }
  /// If there are any, the rows with a value that would stop the job go there instead.
  virtual Rejects* rejects() { return nullptr; }

  /// Called on the lane's own thread.
  virtual std::unique_ptr<LaneWriter> open_lane(int lane) = 0;
  /// The same for the batches that delete, once the lane has one. It is closed before the lane's first row is written.
  /// Null if the sink cannot delete.
  virtual std::unique_ptr<LaneWriter> open_deletions(int /*lane*/) { return nullptr; }

  /// Once every lane is closed.
  virtual Staged close() = 0;
  /// Under WritePlan::tasks_commit, once the sink has adopted it. `permit` is what Sink::adopt returned.
  virtual void commit(const std::string& /*permit*/) {}
};

using OpenWriter = std::function<std::unique_ptr<Writer>(const Packed& details, const TaskContext&)>;

/// What a runner has to know about the writers of a sink.
struct WriteRules {
  int most_tasks = INT_MAX;
  /// A writer has a commit of its own, which the job permits to one attempt.
  bool tasks_commit = false;
  /// That commit shows the rows to the target's readers.
  bool tasks_publish = false;
  /// An attempt that is cut short leaves nothing behind that matters.
  bool is_repeatable = true;
};

struct WritePlan {
  /// The columns on offer, in the kinds that the sink wants them in.
  Schema stored;
  /// Every task gets the same.
  Packed details;
  /// As ReadPlan::open.
  OpenWriter open;
  WriteRules rules;
  /// The class path that a JDBC driver is looked for on.
  std::vector<std::string> jars;
};

/// What a database did with the rows.
struct LoadResult {
  db::LoadCounts counts;
  int64_t rejected = 0;
  std::string rejects_file;
  /// Sentences for the summary, each after a space.
  std::string remarks;

  /// The records that the table took, skipped, or had no match for.
  int64_t rows() const { return counts.inserted + counts.updated + counts.unmatched + counts.skipped; }
};

struct CommitResult {
  /// The files that the commit added, as Location::shown gives them.
  std::vector<std::string> files;
  std::optional<LoadResult> load;
};

/// The job calls these in the order of their declarations. Destroying a sink before its commit discards all that was
/// staged.
class Sink {
 public:
  virtual ~Sink() = default;

  /// The job fills in `target`, and `merges` where there is a key.
  virtual Demand demand() { return {}; }
  /// `is_remote` says that the writers will be in other processes.
  virtual WritePlan prepare(const Schema& offered, bool is_remote) = 0;

  /// Takes over what one attempt at each task staged. `exchange` is as in its context. Returns its permit to commit.
  virtual std::string adopt(const Packed& /*staged*/, const Location& /*exchange*/) { return {}; }
  /// Publishes everything or nothing.
  virtual CommitResult commit() = 0;

  /// After a failure: whether running the job again is sure to repeat no row, once this sink is destroyed.
  virtual bool can_start_over() const { return false; }
};

}  // namespace ladle
