#include "server/lateness.h"

#include <algorithm>

namespace ladle::server {
namespace {

constexpr int64_t kMinute = 60'000;
// Enough for a job that rests at weekends to have shown that.
constexpr size_t kGapsSeen = 10;
constexpr size_t kFewestGaps = 3;

}  // namespace

std::optional<int64_t> missed_interval(const WatchedJob& job, int64_t now) {
  if (job.standing.is_disabled || job.latest.is_live()) return std::nullopt;
  std::vector<int64_t> gaps;
  int64_t next = job.latest.started;
  for (const BriefRun& run : *job.earlier | std::views::reverse | std::views::take(kGapsSeen))
    gaps.push_back(std::exchange(next, run.started) - run.started);
  if (gaps.size() < kFewestGaps) return std::nullopt;
  std::ranges::sort(gaps);
  const int64_t usual = gaps[gaps.size() / 2];
  // Runs that somebody starts by hand keep no such time.
  const auto regular = std::ranges::count_if(gaps, [&](int64_t gap) { return std::abs(gap - usual) <= usual / 10; });
  const bool is_scheduled = usual > kMinute / 2 && 2 * regular > std::ssize(gaps);
  const bool is_overdue = now - job.latest.started > gaps.back() + std::max(usual / 4, kMinute);
  return is_scheduled && is_overdue ? std::optional(usual) : std::nullopt;
}

bool is_lagging(const store::TableStatus& table, const store::SyncStatus& sync, int64_t now) {
  const int64_t allowed = kMinute + (table.mode == "log" ? 0 : 2000 * sync.follow_interval);
  return sync.follow_interval > 0 && table.fresh_at > 0 && now - table.fresh_at > allowed;
}

bool is_behind(const WatchedJob& job, int64_t now) {
  const std::optional<store::SyncStatus>& sync = job.standing.sync;
  return missed_interval(job, now) || (sync && std::ranges::any_of(sync->tables, [&](const auto& each) {
                                         return is_lagging(each.second, *sync, now);
                                       }));
}

}  // namespace ladle::server
