#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/properties.h"
#include "job/incremental.h"
#include "store/store.h"

namespace ladle::store {

/// A saved job whose lock this process holds, and the ledger of its run.
///
/// A run saves its next position as a promise, publishes with a receipt, saves that position for good, and discards the
/// receipt. Whoever holds the job next settles a promise that was left open by looking for the receipt.
class HeldJob final : public Ledger {
 public:
  /// Null if another process holds the job. Throws a usage Error if there is no such job. `store` must outlive it.
  static std::unique_ptr<HeldJob> take(Store& store, const std::string& name);
  HeldJob(Store& store, std::unique_ptr<FileLock> lock, Job job);

  const Job& job() const { return job_; }

  /// Finishes the bookkeeping of a run that was killed. `properties` say how to reach its target.
  void settle(const Properties& properties, const std::stop_token& stop);

  /// Comes after `settle`. The run starts from `last_value`, if that is set.
  void begin_run(const std::optional<std::string>& last_value);
  void count_rows(int64_t rows) { run_.rows = run_.rows.value_or(0) + rows; }
  /// `failure` is empty after success. What cannot be recorded now is left to the next run, with a warning.
  void end_run(const std::string& failure, const Properties& properties) noexcept;

  Position position() override { return start_; }
  std::string promise(const Position& next, const std::string& address) override;
  void confirm(const Position& next) override;

 private:
  void settle_promise(const Properties& properties, const std::stop_token& stop);

  Store& store_;
  std::unique_ptr<FileLock> lock_;
  Job job_;
  Position start_;
  Run run_;  // The latest.
};

inline constexpr std::string_view kRunning = "running";

}  // namespace ladle::store
