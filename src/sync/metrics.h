#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "store/run.h"
#include "sync/table_job.h"

namespace ladle::sync {

/// What a sync tells of itself, to Prometheus and to the web page. Thread-safe.
class Metrics {
 public:
  /// Since this process started.
  struct Counts {
    int64_t changes = 0;
    int64_t copies = 0;
    int64_t copied_rows = 0;
    int64_t failures = 0;
  };

  /// `status` is that which the earlier runs have left.
  Metrics(std::string sync, store::SyncStatus status);

  void add(const std::string& table, const Counts& more);
  /// The target has all that committed up to that time, in milliseconds since 1970. The latest such time counts.
  void set_fresh(const std::string& table, int64_t time);
  /// For a table that has been written or has failed. Under the mode log that happens many times in a run.
  void note(const Outcome& outcome);
  void set_held_bytes(const std::string& slot, int64_t bytes);
  void count_setback();

  /// By the replication slot.
  std::map<std::string, int64_t> held_bytes() const;
  store::SyncStatus status() const;
  /// In Prometheus's text format.
  std::string text() const;

 private:
  std::string sync_;
  mutable std::mutex mutex_;
  store::SyncStatus status_;
  std::map<std::string, Counts> counts_;
  int64_t setbacks_ = 0;
  /// These two have only what this process has measured.
  std::map<std::string, int64_t> fresh_at_;
  std::map<std::string, int64_t> held_bytes_;
};

}  // namespace ladle::sync
