#include "store/held_job.h"

#include <algorithm>
#include <chrono>

#include "core/clock.h"
#include "core/error.h"
#include "core/log.h"
#include "db/fence.h"

namespace ladle::store {

std::unique_ptr<FileLock> wait_for_lock(const std::function<std::unique_ptr<FileLock>()>& try_lock) {
  std::unique_ptr<FileLock> lock;
  db::poll(std::chrono::milliseconds(300), {}, [&] { return (lock = try_lock()) != nullptr; });
  return lock;
}

std::unique_ptr<HeldJob> HeldJob::take(Store& store, const std::string& name) {
  std::unique_ptr<FileLock> lock = wait_for_lock([&] { return store.try_lock(name); });
  if (!lock) return nullptr;
  std::optional<Job> job = store.find(name);
  if (!job) fail(ErrorKind::kUsage, "Cannot restore missing job {}.", name);
  return std::make_unique<HeldJob>(store, std::move(lock), std::move(*job));
}

HeldJob::HeldJob(Store& store, std::unique_ptr<FileLock> lock, Job job)
    : store_(store),
      lock_(std::move(lock)),
      job_(std::move(job)),
      ledger_({.position = job_.position, .promise = job_.promise}, [this](const Checkpoint& checkpoint) {
        const std::scoped_lock guard(mutex_);
        const bool was_promised = job_.promise && job_.promise->next;
        Run run = run_;
        if (checkpoint.promise ? !checkpoint.promise->next : !was_promised)
          run.last_value = checkpoint.position.last_value;
        save(checkpoint, std::move(run));
      }) {
  // A promise is that of the last run which began, whatever was refused since.
  for (Run& run : store_.runs(job_.name, job_.promise ? History::kRunsKept : 1)) {
    last_number_ = run.number;
    if (run.details.began || run_.number == 0) run_ = std::move(run);
  }
}

void HeldJob::save(const Checkpoint& checkpoint, Run run) {
  Job job{.name = job_.name, .command = job_.command, .position = checkpoint.position, .promise = checkpoint.promise};
  store_.save(job, &run);
  job_ = std::move(job);
  run_ = std::move(run);
}

void HeldJob::settle(const std::function<bool(Ledger&)>& settle_ledger) {
  const bool killed = run_.outcome == kRunning;
  if (!killed && !job_.promise) return;
  if (killed) run_.outcome = kKilled;
  if (job_.promise && settle_ledger(ledger_)) {
    if (run_.outcome == kUnknown) run_.outcome = kSucceeded;
    log::note(fmt::format("Run {} of job {} had published its rows before it ended, so the job goes on after them.",
                          run_.number, job_.name));
  }
  save(ledger_.checkpoint(), run_);
}

// It has the ends of the run before it until it knows its own.
Run HeldJob::next_run() {
  return {.number = ++last_number_,
          .started = now_millis(),
          .outcome = std::string(kRunning),
          .details = {.user = user_at_host(), .source = run_.details.source, .target = run_.details.target}};
}

void HeldJob::refuse_run(const std::string& why) noexcept {
  log::or_warn("So the job's history lacks this run.", [&] {
    if (run_.outcome == kRunning) run_.outcome = kKilled;
    if (run_.outcome == kKilled) store_.save(job_, &run_);
    Run run = next_run();
    run.ended = run.started;
    run.outcome = kFailed;
    run.message = redact(why);
    run.details.began = false;
    store_.save(job_, &run);
  });
}

void HeldJob::begin_run() { save(ledger_.checkpoint(), next_run()); }

void HeldJob::take_details(RunDetails details) {
  details.user = run_.details.user;
  if (details.source.empty()) std::tie(details.source, details.target) = {run_.details.source, run_.details.target};
  run_.details = std::move(details);
}

void HeldJob::show_progress(RunDetails details) {
  const std::scoped_lock guard(mutex_);
  take_details(std::move(details));
  store_.amend(job_.name, run_);
}

bool HeldJob::end_run(const std::string& failure, std::optional<int64_t> rows, RunDetails details) noexcept try {
  const std::scoped_lock guard(mutex_);
  take_details(std::move(details));
  run_.ended = now_millis();
  run_.rows = rows;
  run_.outcome = failure.empty() ? kSucceeded : kFailed;
  run_.message = redact(failure);
  save(ledger_.checkpoint(), run_);
  return true;
} catch (const std::exception& error) {
  log::debug(error.what());
  return false;
}

}  // namespace ladle::store
