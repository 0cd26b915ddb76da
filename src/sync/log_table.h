#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "capture/change_rows.h"
#include "capture/mark.h"
#include "sync/metrics.h"
#include "sync/table_job.h"

namespace ladle::sync {

/// One table of the mode log in one run: where it stands, and what it takes to move it on. One thread may use it at a
/// time.
class LogTable {
 public:
  /// One for each of the table's.
  struct Shard {
    db::TableName name;
    /// These two are set before each `look`, which sets the rest.
    db::ChangeLog* log = nullptr;
    db::LoggedTable logged;
    capture::Rules rules;
    std::optional<capture::TableFacts> facts;
  };

  enum class Step : uint8_t {
    kFollow,
    kCopy,       // At a position of the log, and then follow.
    kCopyWhole,  // The log cannot tell its changes.
    kNone,       // It has failed, or is not to be run, or has been copied whole.
  };

  /// A job that `runs` has been prepared. `job` and `metrics` must outlive it.
  LogTable(TableJob& job, bool runs, Metrics& metrics);
  /// Has it copied again, for the reason in that phrase, if it has been before.
  void doubt(const std::string& why);

  TableJob& job() const { return job_; }
  std::vector<Shard>& shards() { return shards_; }
  Step step() const { return step_; }
  /// Whether the server has to keep the log after its positions.
  bool needs_log() const { return mark_ && mark_->doubt.empty() && obstacle_.empty() && !is_lost_; }
  /// Only if it does.
  const std::string& position(size_t shard) const;
  bool can_be_followed() const { return obstacle_.empty(); }

  /// Decides the next step from what its shards are now.
  void look();
  /// For --plan.
  std::string next_step() const;
  /// These two change nothing for a table whose step is kNone, but that a lost one needs no log.
  void fail(const std::string& error);
  void lose_position(const std::string& why);

  /// One attempt at a copy, and then what became of all attempts.
  Outcome copy(std::span<Source* const> sources, Ties* ties, const RunContext& context, Attempt& attempt);
  void take_copy(const Outcome& outcome);
  /// So that a table which always needs one does not keep the source busy.
  bool is_copy_due() const { return std::chrono::steady_clock::now() >= next_copy_; }

  /// Its shards are those of the window from `first` on.
  bool has_work(capture::Window& window, size_t first) const;
  bool is_doubted(capture::Window& window, size_t first) const { return !why_doubted(window, first).empty(); }
  /// Before `apply`, and before it is made sure that the shards are still as they were.
  void learn_columns(const std::stop_token& stop);
  /// Commits any changes, after which its shards are at these positions, or else changes its step.
  void apply(capture::Window& window, size_t first, std::span<const std::string> positions, Ties* ties,
             const RunContext& context);
  /// After the last window, for a history that is to be copied once it has all the events that can be read.
  void finish_reading();

  /// Gives its job the position that it has come to with no commit.
  void note_position();
  /// Nothing if it does not run.
  std::optional<Outcome> outcome() const;

 private:
  std::string why_doubted(capture::Window& window, size_t first) const;
  std::string find_obstacle();
  void choose_rules(Shard& shard) const;
  capture::Mark mark_at(std::span<const std::string> positions) const;
  LogWrite write_for(std::span<Source* const> sources) const;
  capture::FillHoles look_up_holes(capture::Window& window, size_t first, const std::stop_token& stop) const;
  void commit(capture::Window& window, size_t first, capture::Mark next, Ties* ties, const RunContext& context);
  void add(const Outcome& part, int64_t rows);

  TableJob& job_;
  Metrics& metrics_;
  bool runs_;
  std::vector<Shard> shards_;
  std::optional<capture::Mark> mark_;
  Step step_;
  std::string obstacle_;
  bool is_lost_ = false;
  capture::Drift drift_;
  std::chrono::steady_clock::time_point next_copy_;
  Outcome outcome_;
};

}  // namespace ladle::sync
