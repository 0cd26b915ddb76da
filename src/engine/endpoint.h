#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "types/convert.h"

/// The two ends of a transfer. The engine calls them in the order of their declarations.
namespace ladle {

/// A timestamp whose `scale` says that its source holds more digits than we do. A sink that only prints it may ask for
/// kNumberText, and gets them all.
inline bool is_finer_than_micros(const Column& column) { return column.kind == Kind::kTimestamp && column.scale > 6; }

/// A part of a source's rows, in a form that only that source understands.
struct Split {
  std::string text;
};

struct Plan {
  /// The columns of each batch: the source's schema in the kinds that it will deliver, then any that only name a row.
  Schema delivered;
  /// The delivered columns that identify a row in a message. Empty if there is no key.
  std::vector<size_t> key;
  /// At least one. Together they hold every row once.
  std::vector<Split> splits;
  /// How many may be read at once.
  int readers = 1;
};

class Source {
 public:
  virtual ~Source() = default;

  virtual Schema schema() = 0;
  /// There is a wish for each column. A source grants those that it can do cheaper or better than a conversion.
  virtual Plan plan(std::span<const Wish> wishes) = 0;
  /// A guess, for showing progress.
  virtual std::optional<int64_t> expected_rows() = 0;
  /// Each `reader`, from 0 to Plan::readers - 1, belongs to one thread.
  virtual void read(int reader, const Split& split, LossLog& losses, const BatchHandler& handler) = 0;
  /// Throws if what was read turns out not to be one consistent whole.
  virtual void finish() = 0;

  /// From any thread: makes the reads under way end soon, with an error.
  virtual void interrupt() noexcept = 0;
};

/// What one task staged.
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

/// Stages one task's rows, where nobody sees them before the commit.
class TaskWriter {
 public:
  virtual ~TaskWriter() = default;
  /// `batch` has the columns that Sink::prepare returned.
  virtual void write(const Batch& batch, LossLog& losses) = 0;
  virtual TaskResult close() = 0;
};

/// Destroying a sink before its commit discards all that was staged.
class Sink {
 public:
  virtual ~Sink() = default;

  /// For a merge: the target is missing, or has no rows to merge onto.
  virtual bool starts_empty() const { return false; }
  /// Returns the columns on offer in the kinds that the sink wants them in.
  virtual Schema prepare(const Schema& offered) = 0;
  /// How a column gets from the kind that it arrives in to the one that `prepare` gave. For one thread.
  virtual Converter converter(size_t /*column*/, const Column& from, const Column& stored, const Zone& zone) const {
    return make_converter(from, stored, zone, false);
  }
  /// Called on each task's own thread.
  virtual std::unique_ptr<TaskWriter> open_writer(int task) = 0;
  /// Publishes everything or nothing.
  virtual void commit() = 0;

  /// After a commit: the files that it added, as Location::shown gives them.
  virtual std::vector<std::string> published() const { return {}; }
  /// After a failure: whether running the job again is sure to repeat no row, once this sink is destroyed.
  virtual bool can_start_over() const { return false; }
};

}  // namespace ladle
