#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/job_watch.h"

/// When the web page calls a job or a table behind. docs/web-page.md gives the rules. Times are in milliseconds.
namespace ladle::server {

/// The usual time between the starts of a job that runs on a schedule, if its next run is overdue.
std::optional<int64_t> missed_interval(const WatchedJob& job, int64_t now);

/// Whether a table of a sync that follows its source has fallen behind it.
bool is_lagging(const store::TableStatus& table, const store::SyncStatus& sync, int64_t now);

bool is_behind(const WatchedJob& job, int64_t now);

}  // namespace ladle::server
