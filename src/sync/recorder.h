#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "store/sync_store.h"

namespace ladle::sync {

/// Saves the records of finished tables on a thread of its own, many in one transaction, since a transaction of the
/// store takes longer than a small table. A record that a crash loses costs only work, and never a row. Thread-safe.
class Recorder {
 public:
  explicit Recorder(store::SyncStore& store);

  void add(const std::string& table, store::SyncedTable record);
  /// Ends the thread, and saves all that is left together with the `run`.
  void finish(const store::Run& run);

 private:
  void keep_saving(const std::stop_token& stop);

  store::SyncStore& store_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::map<std::string, store::SyncedTable> unsaved_;
  std::jthread saver_;
};

}  // namespace ladle::sync
