#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "sync/logs.h"

namespace ladle::sync {

struct Following {
  /// Copies those tables in one snapshot of each server, which is at a position of its log if that is asked for. It
  /// calls LogTable::copy and take_copy.
  std::function<void(std::span<LogTable* const>, bool at_position)> copy;
  /// May be null.
  Ties* ties = nullptr;
  RunContext context;
  /// Under --follow, when to return. Otherwise that is at the end of the logs, as they were at first.
  std::optional<std::chrono::steady_clock::time_point> until;
};

/// Copies the tables that need it, and applies the logs to the others, in windows of whole transactions. A table that
/// fails is left behind. Returns false, under --follow at once, if a server cannot serve some table.
bool follow_logs(Logs& logs, std::deque<LogTable>& tables, store::SyncStore& store, Metrics& metrics,
                 const Following& how);

}  // namespace ladle::sync
