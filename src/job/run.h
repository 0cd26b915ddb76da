#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "job/spec.h"

namespace ladle {

struct RunContext {
  std::stop_token stop;
  /// These two may be null. The ledger is that of a saved job.
  Progress* progress = nullptr;
  Ledger* ledger = nullptr;
  /// As in RetryPolicy.
  std::function<void(const Error& cause, std::chrono::milliseconds pause)> on_retry;
  /// Read every row and list the values that would stop the job, but change nothing.
  bool is_survey = false;
  /// If set, the job shares it with others, in place of its own.
  std::shared_ptr<Throttle> throttle;
};

/// How a sync wants one table written, in place of what the options say.
struct Keeping {
  TargetMode mode = TargetMode::kReplace;
  std::vector<std::string> key;
  /// Rows that are already there could be delivered again, so there must be none.
  bool needs_empty_target = false;
  /// The rows are changes to some that must be there. If there are none, it throws NeedsCopy.
  bool needs_rows = false;
  Upkeep upkeep;
};

struct JobResult {
  TransferResult transfer;
  /// Unset if an incremental job found no new rows, and wrote nothing.
  std::optional<CommitResult> commit;
  double commit_seconds = 0;
  std::optional<Advance> advance;

  int64_t rows() const { return commit && commit->load ? commit->load->rows() : transfer.written.rows; }
};

/// What became of one of many tables.
struct TableResult {
  TableOutcome outcome;
  /// These two are unset if it failed.
  std::string target;
  std::optional<JobResult> result;
};

/// A job that has been checked, and whose ends have read their options. That may prompt for a password.
class PreparedJob {
 public:
  explicit PreparedJob(JobSpec spec);

  const Origin& origin() const { return *origin_; }
  /// Not for a job that takes all tables.
  const Destination& destination() const { return *destination_; }

  /// Moves every row and commits, or throws and leaves the target as it was.
  JobResult run(const RunContext& context) const;
  /// For a job that takes all tables, each of which commits by itself. `on_done` is called by one thread at a time.
  /// Throws only for what concerns them all.
  void run_all(const RunContext& context, const std::function<void(TableResult)>& on_done) const;

  /// For a sync, which opens the sources of many jobs together: one attempt at moving the rows of this one's.
  JobResult keep(Source& source, const Keeping& keeping, const RunContext& context, Attempt& attempt) const;
  ReadRequest read_request(bool is_remote) const;

  /// To be run in order, while the job lives.
  std::vector<Trial> trials(const std::stop_token& stop) const;

 private:
  struct Move;

  JobResult move_rows(const Move& move) const;
  TransferResult stage_rows(const Move& move, Sink& sink, const Demand& demand, bool is_database) const;
  WriteRequest write_request(Source& source, bool is_rehearsal) const;
  std::unique_ptr<Destination> destination_for(const std::string& table) const;

  JobSpec spec_;
  TransferOptions transfer_;
  std::vector<std::string> key_;
  std::unique_ptr<Origin> origin_;
  std::unique_ptr<Destination> destination_;
};

/// The job for one table of a job that takes them all.
JobSpec job_for_table(JobSpec all, const std::string& table);

/// The columns that a source with these options offers, after the user's mappings. This reads no rows.
Schema offered_columns(const Endpoint& from, const std::stop_token& stop);

/// Finds out what became of a commit that a run of the job promised, as Ledger::settle. A run does that for itself.
bool settle(const JobSpec& spec, Ledger& ledger, const std::stop_token& stop);

/// The whole of one attempt at a task, in a container that a runner asked for.
void run_remote_task(const std::stop_token& stop);

}  // namespace ladle
