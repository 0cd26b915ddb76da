#include "store/held_job.h"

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
        const bool was_promised = job_.promise && job_.promise->next;
        Run run = run_;
        if (checkpoint.promise ? !checkpoint.promise->next : !was_promised)
          run.last_value = checkpoint.position.last_value;
        save(checkpoint, std::move(run));
      }) {
  if (const std::vector<Run> latest = store_.runs(job_.name, 1); !latest.empty()) run_ = latest.front();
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
  if (killed) run_.outcome = "killed";
  if (job_.promise && settle_ledger(ledger_)) {
    log::note(fmt::format("Run {} of job {} had published its rows before it ended, so the job goes on after them.",
                          run_.number, job_.name));
  }
  save(ledger_.checkpoint(), run_);
}

void HeldJob::begin_run() {
  save(ledger_.checkpoint(), {.number = run_.number + 1, .started = now_millis(), .outcome = std::string(kRunning)});
}

void HeldJob::end_run(const std::string& failure) noexcept {
  log::or_warn("The job's next run will finish this one's record.", [&] {
    run_.ended = now_millis();
    run_.outcome = failure.empty() ? "succeeded" : "failed";
    run_.message = redact(failure);
    save(ledger_.checkpoint(), run_);
  });
}

}  // namespace ladle::store
