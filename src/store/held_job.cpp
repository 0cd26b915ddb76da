#include "store/held_job.h"

#include <chrono>

#include "core/error.h"
#include "core/log.h"
#include "core/random_name.h"
#include "db/fence.h"
#include "job/receipts.h"

namespace ladle::store {
namespace {

// A server takes a moment to notice that a lock's holder has died.
constexpr auto kLockWait = std::chrono::milliseconds(300);

int64_t now_in_millis() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace

std::unique_ptr<HeldJob> HeldJob::take(Store& store, const std::string& name) {
  std::unique_ptr<FileLock> lock;
  if (!db::poll(kLockWait, {}, [&] { return (lock = store.try_lock(name)) != nullptr; })) return nullptr;
  std::optional<Job> job = store.find(name);
  if (!job) fail(ErrorKind::kUsage, "Cannot restore missing job {}.", name);
  return std::make_unique<HeldJob>(store, std::move(lock), std::move(*job));
}

HeldJob::HeldJob(Store& store, std::unique_ptr<FileLock> lock, Job job)
    : store_(store), lock_(std::move(lock)), job_(std::move(job)) {
  if (const std::vector<Run> latest = store_.runs(job_.name, 1); !latest.empty()) run_ = latest.front();
}

void HeldJob::settle(const Properties& properties, const std::stop_token& stop) {
  const bool killed = run_.outcome == kRunning;
  if (!killed && !job_.promise) return;
  if (killed) run_.outcome = "killed";
  settle_promise(properties, stop);
  store_.save(job_, &run_);
}

// Leaves it to the caller to save that the promise has gone.
void HeldJob::settle_promise(const Properties& properties, const std::stop_token& stop) {
  if (!job_.promise) return;
  const Promise promise = *job_.promise;
  if (promise.next && was_published(promise.target, promise.token, properties, stop)) {
    confirm(*promise.next);
    log::note(fmt::format("Run {} of job {} had published its rows before it ended, so the job goes on after them.",
                          run_.number, job_.name));
  }
  discard_receipt(promise.target, promise.token, properties);
  job_.promise.reset();
}

void HeldJob::begin_run(const std::optional<std::string>& last_value) {
  // Scripts hand back the value that --show gave them, which is no reason to forget the rest.
  start_ = !last_value || last_value == job_.position.last_value ? job_.position : Position{.last_value = last_value};
  run_ = {.number = run_.number + 1, .started = now_in_millis(), .outcome = std::string(kRunning)};
  store_.save(job_, &run_);
}

std::string HeldJob::promise(const Position& next, const std::string& address) {
  std::string token = random_token();
  job_.promise = Promise{.token = token, .target = address, .next = next};
  store_.save(job_, nullptr);
  return token;
}

void HeldJob::confirm(const Position& next) {
  // Until the store has it, this process must not believe it either, or it would discard the receipt.
  Job moved = job_;
  moved.position = next;
  if (moved.promise) moved.promise->next.reset();
  Run run = run_;
  run.last_value = next.last_value;
  store_.save(moved, &run);
  job_ = std::move(moved);
  run_ = std::move(run);
}

void HeldJob::end_run(const std::string& failure, const Properties& properties) noexcept {
  const auto attempt = [](const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      log::warning(fmt::format("{} The job's next run will finish this one's record.", error.what()));
    }
  };
  run_.ended = now_in_millis();
  run_.outcome = failure.empty() ? "succeeded" : "failed";
  run_.message = redact(failure);
  // Should another run have taken the target meanwhile, this one does not wait for it.
  const std::stop_source at_once;
  at_once.request_stop();
  attempt([&] { settle_promise(properties, at_once.get_token()); });
  attempt([&] { store_.save(job_, &run_); });
}

}  // namespace ladle::store
