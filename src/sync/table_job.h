#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job/comparison.h"
#include "job/run.h"
#include "store/sync_store.h"
#include "sync/source.h"
#include "sync/tables.h"

namespace ladle::sync {

/// What became of one table, or would.
struct Outcome {
  enum class Status : uint8_t {
    kSucceeded,
    kUnchanged,  // It had nothing new.
    kKept,       // A run that was killed had finished it.
    kGone,       // The source no longer has it.
    kDifferent,  // Under --verify.
    kFailed,
  };

  TableResult done;
  std::string mode;
  Status status = Status::kSucceeded;
  /// Sentences for the user.
  std::vector<std::string> remarks;
  /// The one among them that says how the source's columns have changed, if they have.
  std::string schema_change;
};

/// As a report has it.
std::string_view name_of(Outcome::Status status);

/// The job for the target that these options name, with the flags that a sync implies.
JobSpec job_of(Arguments arguments, const std::string& target);

/// One commit of a table in the mode log.
struct LogWrite {
  /// Empty if it has none.
  std::vector<std::string> key;
  /// All rows of the source, and not changes.
  bool is_copy = false;
  /// As in Keeping, and in Upkeep.
  bool needs_rows = false;
  std::map<std::string, std::string> event_source;
  LogRows rows;
};

/// One table in one run. One thread may use it at a time.
class TableJob {
 public:
  /// Throws a usage Error, with its line in the file, for options that will not do. It opens nothing but password
  /// files.
  TableJob(const File& file, const Table& table, const store::SyncedTable* saved, store::SyncStore& store);

  const Table& table() const { return table_; }
  const JobSpec& spec() const { return spec_; }
  std::string target() const { return job_->destination().shown(); }
  std::string address() const { return job_->destination().address(); }
  bool can_share_target() const { return spec_.sink().replaced_by.empty() && job_->destination().can_be_shared(); }
  bool follows_log() const { return table_.mode == Mode::kLog; }
  bool is_history() const;
  /// Without `log`, whether it ever may.
  bool replaces(const LogWrite* log = nullptr) const;
  /// Its sources were opened, so any failure is not theirs for want of a grant.
  bool has_been_read() const { return has_been_read_; }
  Outcome outcome(Outcome::Status status) const;

  /// Finds out what became of a commit that a killed run had promised, unless the rows are all going to be replaced.
  void settle(bool reloads, const std::stop_token& stop);
  /// Decides how the run starts, or throws a usage Error if the target's rows were written under other terms. Returns
  /// whether `record` has to be saved before any row is written.
  bool prepare(bool reloads);
  /// Whether it was copied whole, as it would be now, after that time.
  bool was_copied_since(int64_t time) const;
  store::SyncedTable record() const { return {.state = to_text(state_), .checkpoint = ledger_.checkpoint()}; }

  /// These are for the mode log. A position that moves with no commit is saved with the next record that is taken.
  const Position& position() const { return ledger_.checkpoint().position; }
  void move_to(const Position& position);
  std::optional<store::SyncedTable> take_unsaved();
  /// It is not known whether its last commit happened.
  bool has_open_promise() const;
  /// A digest of all that its rows depend on.
  uint64_t settings() const { return settings_; }
  /// Those that the target has, if they are known.
  Schema columns() const;
  Shape shape(const LogWrite* log = nullptr) const;

  /// If it `only_looks`, all rows count, whatever the mode.
  TableToRead to_read(bool only_looks, const std::stop_token& stop) const;

  /// Each of these three is one attempt, on the sources of `to_read`. `ties` may be null.
  Outcome write(std::span<Source* const> shards, Ties* ties, RunContext context, Attempt& attempt,
                const LogWrite* log = nullptr);
  Outcome plan(std::span<Source* const> shards, const std::stop_token& stop);
  Outcome verify(std::span<Source* const> shards, const RunContext& context);

 private:
  bool is_incremental() const { return table_.has_check_column(); }
  bool has_position() const { return !ledger_.checkpoint().position.shards.empty(); }
  bool merges() const;

  Arguments arguments_of(const File& file, const Shard& shard) const;
  std::map<std::string, std::string> terms() const;
  void save(const Checkpoint& checkpoint);
  bool starts_anew(bool reloads) const;
  void require_same_terms(std::string_view remedy) const;
  SchemaChange follow_columns(TargetRows& rows, bool replaced, Outcome& outcome) const;
  Keeping keeping_for(TargetRows& rows, const SchemaChange& change, const LogWrite* log) const;

  Table table_;
  store::SyncStore& store_;
  std::string identity_;
  JobSpec spec_;
  std::unique_ptr<PreparedJob> job_;
  std::vector<std::unique_ptr<Origin>> other_shards_;
  std::optional<Secret> mask_key_;
  uint64_t settings_ = 0;

  TableState state_;
  Ledger ledger_;
  bool is_reloaded_ = false;
  bool has_been_read_ = false;
  bool is_unsaved_ = false;
};

}  // namespace ladle::sync
