#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/transfer.h"

/// What is kept of runs, for whoever watches them. Times are milliseconds since 1970.
namespace ladle::store {

inline constexpr std::string_view kRunning = "running";
inline constexpr std::string_view kSucceeded = "succeeded";
inline constexpr std::string_view kFailed = "failed";
/// Its process let go of the job without saying how the run had ended.
inline constexpr std::string_view kKilled = "killed";
/// The metastore stopped during the run, whose process may still report.
inline constexpr std::string_view kUnknown = "unknown";

/// The values of one column that were changed, as the job allowed.
struct ChangedValues {
  /// Empty in a job of one table.
  std::string table;
  std::string column;
  std::string kind;
  int64_t values = 0;
};

struct TableFailure {
  std::string table;
  std::string error;
};

struct RunDetails {
  /// So that a job of thousands of tables does not fill the store.
  static constexpr size_t kMostListed = 200;

  /// False for a run that was refused, or stopped, before it began.
  bool began = true;
  std::string user;
  std::string source;
  std::string target;
  /// Whether or not they were committed.
  int64_t rows_read = 0;
  /// A guess; 0 if there is none.
  int64_t expected_rows = 0;
  /// Of what was committed, by name: bytes, files, inserted, updated, unmatched, skipped, rejected and quoted. It also
  /// has the totals of the two lists, as changed and failed_tables. Those that are zero are left out.
  std::map<std::string, int64_t> counts;
  std::vector<ChangedValues> changed;
  std::vector<TableFailure> failures;
  /// Its job on a cluster, and that job's page.
  std::string external_id;
  std::string external_link;

  int64_t count(const std::string& name) const { return counts.contains(name) ? counts.at(name) : 0; }

  void take_progress(const Progress& progress);
  void take_cluster_job(const ClusterJob& job);
  /// Without a `commit`, only the counts of `moved` are added.
  void add_result(std::string_view table, const TransferResult& moved, const std::optional<CommitResult>& commit);
  void add_failure(std::string_view table, std::string_view error);
};

struct Run {
  /// From 1, for each job.
  int64_t number = 0;
  int64_t started = 0;
  std::optional<int64_t> ended;
  std::string outcome;
  /// Those that it committed.
  std::optional<int64_t> rows;
  /// The position that it left, if it moved it.
  std::optional<std::string> last_value;
  std::string message;
  RunDetails details;
};

struct SchemaNote {
  int64_t time = 0;
  std::string text;
};

/// How one table of a sync stands, whichever run last touched it.
struct TableStatus {
  std::string mode;
  std::string target;
  /// As in a report, and with it the rows or the error of that run.
  std::string status;
  int64_t rows = 0;
  std::string error;
  /// The target has all that the source had committed by then. 0 if that is not known.
  int64_t fresh_at = 0;
  /// The latest few, oldest first.
  std::vector<SchemaNote> schema_changes;
};

struct SyncStatus {
  /// The seconds between its runs under --follow, and otherwise 0.
  int64_t follow_interval = 0;
  std::map<std::string, TableStatus> tables;
  /// By the replication slot.
  std::map<std::string, int64_t> held_log_bytes;
};

/// A job or a sync, with its latest run.
struct Standing {
  std::string name;
  /// If nobody holds the job, this is never `running`.
  std::optional<Run> run;
  std::optional<SyncStatus> sync;
  /// These three are for jobs that are known before they have run.
  std::string source;
  std::string target;
  bool is_disabled = false;
};

/// The runs of some jobs or syncs. For one thread.
class History {
 public:
  static constexpr int kRunsKept = 1000;

  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  virtual ~History() = default;

  virtual std::vector<Standing> standings() = 0;
  /// The last `limit`, oldest first.
  virtual std::vector<Run> runs(const std::string& name, int limit) = 0;
  virtual std::optional<Run> find_run(const std::string& name, int64_t number);
};

/// This process's account and machine, as USER@HOST.
std::string user_at_host();

}  // namespace ladle::store
