#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sync/metrics.h"
#include "sync/table_job.h"

namespace ladle::sync {

enum class Purpose : uint8_t { kWrite, kPlan, kVerify };

struct Request {
  Purpose purpose = Purpose::kWrite;
  /// Globs for the names of targets or of their sources. Without `only`, all are run.
  std::vector<std::string> only;
  std::vector<std::string> reload;
  /// If set, it runs again so often, and applies the logs in between, until it is stopped.
  std::optional<std::chrono::seconds> follow_interval;
  /// The ledger and the throttle are not used.
  RunContext context;
  /// Called as each table ends, by one thread at a time.
  std::function<void(Outcome)> on_done;
};

/// Each table commits by itself, and one that fails holds no other up. Throws only for what concerns them all, and for
/// a mistake in the file before anything is changed. To write, `store` must exist.
void run(const File& file, store::SyncStore& store, const Request& request, Metrics& metrics);

/// Removes the positions, the history and what was made on the source. Returns how many tables there were.
size_t drop(const File& file, store::SyncStore& store, const std::stop_token& stop);

}  // namespace ladle::sync
