#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "db/foreign_keys.h"

/// What a sync asks of a sink beyond an import's rows. docs/sync.md has the rules.
namespace ladle {

/// The columns that follow the source's in a history, where each row is an event.
namespace event {
inline constexpr std::string_view kOperation = "ladle_op";
inline constexpr std::string_view kTime = "ladle_time";
inline constexpr std::string_view kPosition = "ladle_position";
inline constexpr std::string_view kSequence = "ladle_seq";

/// The values of kOperation. A row that was read is one of a copy.
inline constexpr std::string_view kRead = "read";
inline constexpr std::string_view kInsert = "insert";
inline constexpr std::string_view kUpdate = "update";
inline constexpr std::string_view kDelete = "delete";
inline constexpr std::string_view kTruncate = "truncate";
/// Only for Syncing::takes_events: the row as it was before the update that comes next.
inline constexpr std::string_view kBefore = "before";
}  // namespace event

/// How one target is kept like its source. A sink may be told of a change that it has already made.
struct Upkeep {
  /// Every run replaces the rows, so whatever holds for the source's holds for these.
  bool is_mirror = false;
  /// Columns that the target lacks are added.
  bool gains_columns = true;

  /// The mode is log, so there are many small commits. Any key is then that of the deletions, and they include every
  /// row that a new one replaces.
  bool follows_log = false;
  /// The rows are events, among which a key repeats and any column may be NULL.
  bool is_history = false;
  /// For a history: where its events come from, under Debezium's names.
  std::map<std::string, std::string> event_source;

  /// What has become of the columns since the last run. A widened one takes all of its old values, and more.
  std::vector<std::string> added;
  std::vector<std::string> widened;
  /// These three come only with TargetMode::kReplace.
  std::vector<std::string> dropped;
  std::vector<std::string> retyped;
  bool is_reordered = false;

  /// From Ties::loosen: the load checks no foreign key, and a new table is to have these.
  bool ignores_references = false;
  std::vector<db::ForeignKey> references;

  bool has_changes() const {
    return !added.empty() || !widened.empty() || !dropped.empty() || !retyped.empty() || is_reordered;
  }
};

/// The foreign keys of a database whose tables each commit by themselves. One that no order of loading could satisfy is
/// lifted while its tables are written.
class Ties {
 public:
  struct Table {
    std::string name;
    bool is_replaced = false;
  };

  struct Request {
    std::vector<Table> tables;
    /// The source's, under the names of the targets. A table gets them when it is made.
    std::vector<db::ForeignKey> wanted;
    /// The keys that are still to be put in place, in a form of the sink's own, and how to keep that beyond a crash.
    std::string pending;
    std::function<void(const std::string&)> save_pending;
  };

  virtual ~Ties() = default;

  /// The tables whose rows must be in before this one's.
  virtual std::vector<std::string> parents_of(const std::string& table) const = 0;
  /// Just before the table is written. Thread-safe.
  virtual void loosen(const std::string& table, Upkeep& upkeep) = 0;
  /// After the last table, whatever became of them. Warns of rows that refer to nothing, and throws if a key that was
  /// lifted cannot be put back.
  virtual void restore() = 0;
};

}  // namespace ladle
