#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "store/sync_store.h"
#include "sync/metrics.h"

namespace ladle::sync {

/// Keeps the store up to date with one run of a sync, from its construction to `finish`. Thread-safe.
///
/// It saves the records of finished tables on a thread of its own, many in one transaction, since a transaction of the
/// store takes longer than a small table. A record that a crash loses costs only work, and never a row.
class Recorder {
 public:
  /// Saves the start of the run. `progress` may be null, and all must outlive it.
  Recorder(store::SyncStore& store, const Metrics& metrics, const Progress* progress);

  int64_t started() const { return run_.started; }
  /// The time since which a copy need not be made again, since the runs that made them were cut short.
  int64_t goes_on_from() const { return goes_on_from_; }

  void set_ends(std::string_view source, std::string_view target);
  void add(const std::string& table, store::SyncedTable record);
  void count(const Outcome& outcome);
  /// Ends the thread, and saves all that is left together with the end of the run.
  void finish(std::string_view outcome, std::string_view message);

 private:
  void begin();
  void keep_saving(const std::stop_token& stop);
  store::Run run_so_far() const;

  store::SyncStore& store_;
  const Metrics& metrics_;
  const Progress* progress_;
  int64_t goes_on_from_ = INT64_MAX;

  std::mutex mutex_;
  std::condition_variable_any added_;
  store::Run run_;
  std::map<std::string, store::SyncedTable> unsaved_;
  std::jthread saver_;
};

}  // namespace ladle::sync
