#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

#include "connector/table/incremental/checked_rows.h"
#include "engine/position.h"

/// Which rows one run of an incremental import takes, and where the next one starts.
///
/// There is one rule: a position never passes a row that could still appear. Wherever one could, a run does the first
/// of these that it can. It remembers what it has delivered there; it reads that part again next time, if that is
/// harmless; or it leaves the part for a later run. What is too much to remember is counted, and never forgotten.
namespace ladle {

enum class IncrementalMode : uint8_t { kAppend, kLastModified };

struct IncrementalSpec {
  IncrementalMode mode = IncrementalMode::kAppend;
  std::string check_column;
  /// The mode is kLastModified after all if that column holds times.
  bool follows_changes = false;
  Position from;
  /// The longest wait for open transactions.
  std::chrono::seconds wait{5};
  /// How far back a saved job looks again for rows whose time was taken where no fence could see it.
  std::chrono::seconds overlap{300};
};

/// Conditions are SQL, and an empty one stands for no rows.
struct Increment {
  /// The rows that no run has delivered.
  std::string fresh;
  /// The values of the old position's overlap, and of the new one's.
  std::string old_window;
  std::string new_window;
  /// The rows that have no value to be ordered by.
  std::string undated;
  /// From `count_window`, if the planner has counted the new window.
  std::optional<int64_t> window_rows;
  /// Its overlap has only its start.
  Position next;

  /// These two are set by `settle_overlap`: the rows to compare with the old digests, and those to make new ones of.
  std::string reread;
  std::string remembered;
};

struct Planning {
  const IncrementalSpec& spec;
  const CheckedRows& rows;
  db::Fence& fence;
  /// The whole position will be kept, not just its last value, and a row can be known again.
  bool remembers;
  /// A row that is delivered twice replaces itself.
  bool merges;
  /// --allow-loss late-rows.
  bool accepts_late_rows;
  /// The zone of the database session.
  std::string zone;
  std::stop_token stop;
};

class IncrementPlanner {
 public:
  virtual ~IncrementPlanner() = default;
  /// Before the snapshot: reads the upper bound and passes the fence. Returns a condition for about the rows that will
  /// be read.
  virtual std::string look() = 0;
  /// In the snapshot.
  virtual Increment plan() = 0;
};

/// `planning` must outlive them.
std::unique_ptr<IncrementPlanner> plan_by_number(const Planning& planning);
std::unique_ptr<IncrementPlanner> plan_by_time(const Planning& planning);

/// The rows that meet either condition, or nothing if they are too many for a digest each.
std::optional<int64_t> count_window(const Planning& planning, const std::string& window, const std::string& undated);
/// Completes an increment, in its snapshot. Throws a data Error if rows have come late and cannot be told from others.
void settle_overlap(const Planning& planning, Increment& increment);

/// The last value without its quotes; nothing if there is no lower bound.
std::optional<std::string> lower_bound_of(const Position& position);

/// Tells the user that some rows were not taken, because the wait for `clearance.doubt` ran out.
void warn_of_doubt(const db::Clearance& clearance, const IncrementalSpec& spec);
/// For a first import of which no part is safe.
[[noreturn]] void fail_for_doubt(const db::Clearance& clearance, const IncrementalSpec& spec);

}  // namespace ladle
