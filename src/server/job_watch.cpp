#include "server/job_watch.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/characters.h"
#include "core/secret.h"
#include "sqoop2/repository.h"

namespace ladle::server {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::array<std::string_view, 9> kRunStateNames = {"failed", "killed",  "unknown",   "running", "starting",
                                                            "queued", "stopped", "succeeded", "never"};
constexpr size_t kErrorShown = 240;
constexpr auto kReadingWait = std::chrono::seconds(3);
// Trying a store that is down, or has not been made, takes at most this share of the time.
constexpr int kTryingShare = 20;
constexpr auto kLongestRest = std::chrono::seconds(30);

RunState state_of(const store::Run& run) {
  // That is how a sync notes a Ctrl-C.
  if (run.outcome == store::kKilled && run.ended) return RunState::kStopped;
  const auto* name = std::ranges::find(kRunStateNames, run.outcome);
  return name == kRunStateNames.end() ? RunState::kUnknown : static_cast<RunState>(name - kRunStateNames.begin());
}

}  // namespace

std::string_view name_of(RunState state) { return kRunStateNames.at(std::to_underlying(state)); }

BriefRun::BriefRun(const store::Run& run)
    : number(run.number),
      started(run.started),
      ended(run.ended.value_or(0)),
      rows(run.rows),
      changed_values(run.details.count("changed")),
      state(state_of(run)),
      began(run.details.began),
      error(first_characters(run.message, kErrorShown)) {
  if (state == RunState::kRunning) rows = std::max(run.details.rows_read, rows.value_or(0));
}

std::optional<int64_t> BriefRun::millis(int64_t now) const {
  if (!began || (ended == 0 && !is_live())) return std::nullopt;
  return std::max<int64_t>((is_live() ? now : ended) - started, 0);
}

void JobWatch::refresh() {
  const std::scoped_lock lock(mutex_);
  if (reading_.valid() && reading_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  if (SteadyClock::now() < next_try_) return;
  reading_due_ = SteadyClock::now() + kReadingWait;
  reading_ = std::async(std::launch::async, [this] { read(); });
}

std::shared_ptr<const Sighting> JobWatch::wait() {
  std::unique_lock lock(mutex_);
  const std::shared_future<void> reading = reading_;
  const SteadyClock::time_point deadline = reading_due_;
  lock.unlock();
  const bool is_done = !reading.valid() || reading.wait_until(deadline) == std::future_status::ready;
  lock.lock();
  if (is_done || !seen_->problem.empty()) return seen_;
  return std::make_shared<Sighting>(seen_->jobs, "It is still being read.");
}

std::optional<store::Run> JobWatch::find_run(const std::string& job, int64_t number) {
  const std::unique_lock lock(history_mutex_, std::chrono::seconds(1));
  return lock && history_ ? history_->find_run(job, number) : std::nullopt;
}

void JobWatch::read() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Sighting> before = seen_;
  lock.unlock();

  const SteadyClock::time_point start = SteadyClock::now();
  const std::scoped_lock asking(history_mutex_);
  Sighting now;
  try {
    if (!history_) history_ = source_.open();
    if (history_) now.jobs = read_jobs(*before);
  } catch (const std::exception& error) {
    history_.reset();
    now = {.jobs = before->jobs, .problem = redact(error.what())};
  }
  lock.lock();
  seen_ = std::make_shared<Sighting>(std::move(now));
  if (!history_)
    next_try_ = start + std::min<SteadyClock::duration>(kTryingShare * (SteadyClock::now() - start), kLongestRest);
}

bool JobWatch::has_same_history(const WatchedJob& old, const BriefRun& latest) {
  if (old.latest.number != latest.number || (old.latest.began && old.latest.started != latest.started)) return false;
  const RunState before = old.earlier->empty() ? RunState::kNever : old.earlier->back().state;
  if (before != RunState::kUnknown && before != RunState::kKilled) return true;
  // A run that had lost its store may yet report, though the next one has begun.
  const std::vector<store::Run> last_two = history_->runs(old.standing.name, 2);
  return !last_two.empty() && state_of(last_two.front()) == before;
}

std::vector<WatchedJob> JobWatch::read_jobs(const Sighting& before) {
  std::map<std::string_view, const WatchedJob*> known;
  for (const WatchedJob& job : before.jobs) known[job.standing.name] = &job;
  std::vector<WatchedJob> jobs;
  for (store::Standing& standing : history_->standings()) {
    WatchedJob& job = jobs.emplace_back(std::move(standing));
    const auto& [name, run, sync, source, target, is_disabled] = job.standing;
    if (run) job.latest = BriefRun(*run);
    if (const auto old = known.find(name); old != known.end() && has_same_history(*old->second, job.latest)) {
      job.earlier = old->second->earlier;
      continue;
    }
    std::vector<BriefRun> earlier;
    for (const store::Run& each :
         run ? history_->runs(name, sqoop2::Repository::kRunsKept) : std::vector<store::Run>()) {
      if (each.number < job.latest.number) earlier.emplace_back(each);
    }
    earlier.shrink_to_fit();
    job.earlier = std::make_shared<std::vector<BriefRun>>(std::move(earlier));
  }
  return jobs;
}

}  // namespace ladle::server
