#pragma once

#include <memory>
#include <string>

#include "store/store.h"

namespace ladle::store {

/// A saved job whose lock this process holds.
class HeldJob {
 public:
  /// Null if another process holds the job. Throws a usage Error if there is no such job. `store` must outlive it.
  static std::unique_ptr<HeldJob> take(Store& store, const std::string& name);

  HeldJob(Store& store, std::unique_ptr<FileLock> lock, Job job);

  const Job& job() const { return job_; }
  /// Its changes go to the store, with the latest run.
  Ledger& ledger() { return ledger_; }

  /// Finishes the record of a run that was killed. `settle_ledger` is called if it left a promise, and is as
  /// Ledger::settle.
  void settle(const std::function<bool(Ledger&)>& settle_ledger);

  /// Comes after `settle`.
  void begin_run();
  void count_rows(int64_t rows) { run_.rows = run_.rows.value_or(0) + rows; }
  /// `failure` is empty after success. What cannot be recorded now is left to the next run, with a warning.
  void end_run(const std::string& failure) noexcept;

 private:
  void save(const Checkpoint& checkpoint, Run run);

  Store& store_;
  std::unique_ptr<FileLock> lock_;
  Job job_;
  Run run_;  // The latest.
  Ledger ledger_;
};

/// Asks `try_lock` for as long as a server may take to notice that the lock's holder has died. Null if it is held.
std::unique_ptr<FileLock> wait_for_lock(const std::function<std::unique_ptr<FileLock>()>& try_lock);

inline constexpr std::string_view kRunning = "running";

}  // namespace ladle::store
