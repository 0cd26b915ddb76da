#pragma once

#include <memory>
#include <mutex>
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

  /// In place of all that follows: records a run that failed before it began. It needs no `settle`.
  void refuse_run(const std::string& why) noexcept;

  /// Comes after `settle`.
  void begin_run();
  /// Until the run has ended, another thread may call this.
  void show_progress(RunDetails details);
  /// `failure` is empty after success. Returns false if the store did not take it. The next run then puts the position
  /// right, but only Store::amend can still record `run()`.
  bool end_run(const std::string& failure, std::optional<int64_t> rows, RunDetails details) noexcept;
  const Run& run() const { return run_; }

 private:
  Run next_run();
  void take_details(RunDetails details);
  void save(const Checkpoint& checkpoint, Run run);

  Store& store_;
  std::unique_ptr<FileLock> lock_;
  Job job_;
  /// For the store and `run_`, from `begin_run` on.
  std::mutex mutex_;
  Run run_;
  int64_t last_number_ = 0;
  Ledger ledger_;
};

/// Asks `try_lock` for as long as a server may take to notice that the lock's holder has died, or the web page to look
/// whether there is one. Null if it is held.
std::unique_ptr<FileLock> wait_for_lock(const std::function<std::unique_ptr<FileLock>()>& try_lock);

}  // namespace ladle::store
