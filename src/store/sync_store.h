#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/store.h"

namespace ladle::store {

/// What a sync keeps of one target.
struct SyncedTable {
  /// In a form of the sync's own.
  std::string state;
  Checkpoint checkpoint;
};

/// One sync's tables and runs, beside the saved jobs. Each change is one transaction. Thread-safe.
class SyncStore {
 public:
  /// Without `create`, a store that does not exist reads as empty, and must not be changed.
  SyncStore(const db::Url& url, std::string name, bool create);

  /// Whoever changes the sync calls this first. Throws a transient Error if another process has.
  void hold();

  std::map<std::string, SyncedTable> tables();
  /// `run` and `status` may be null.
  void save(const std::map<std::string, SyncedTable>& changed, const Run* run = nullptr,
            const SyncStatus* status = nullptr);
  SyncStatus status();
  /// The last `limit`, oldest first.
  std::vector<Run> runs(int limit);
  void remove();

 private:
  std::string name_;
  std::mutex mutex_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<FileLock> lock_;
};

/// As open_job_history, for the store's syncs.
std::unique_ptr<History> open_sync_history(const db::Url& url);

}  // namespace ladle::store
