#include "server/scheduler.h"

#include "core/log.h"
#include "core/stopwatch.h"
#include "db/fence.h"
#include "server/channel.h"

namespace ladle::server {
namespace {

using sqoop2::Run;
using sqoop2::State;

// A task gives up clearing up after ten seconds.
constexpr auto kEndingWait = std::chrono::seconds(12);
constexpr auto kLoginWait = std::chrono::seconds(10);
constexpr auto kStopCheckInterval = std::chrono::milliseconds(50);

sqoop2::Json task_order(const Settings& settings, const char* kind, const sqoop2::Json& subject) {
  return {{"properties", settings.properties.entries()}, {"as_sqoop", settings.as_sqoop}, {kind, subject}};
}

}  // namespace

Scheduler::Scheduler(sqoop2::Repository& repository, const Settings& settings)
    : repository_(repository), settings_(settings) {
  const auto contents = repository_.contents();
  for (const auto& [id, job] : contents->jobs) recover(id);
  for (int i = 0; i < settings.concurrency; ++i) workers_.emplace_back([this] { work(); });
}

Scheduler::~Scheduler() { close(); }

void Scheduler::recover(int64_t job) {
  const std::vector<Run> last = repository_.runs(job, INT64_MAX, 1);
  if (last.empty()) return;
  Run& run = latest_[job] = last.front();
  if (run.is_over()) return;
  // Its process may have outlived the server, and be clearing up or about to record its success.
  std::unique_ptr<FileLock> lock;
  db::poll(kEndingWait, {}, [&] { return (lock = repository_.try_lock_job(job)) != nullptr; });
  run = repository_.run(run.id).value_or(run);
  repository_.refresh(job);
  if (run.is_over()) return;
  run.end_badly(run.why_interrupted());
  repository_.save(run);
}

void Scheduler::close() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

void Scheduler::require_idle(const sqoop2::Job& job) const {
  if (const auto run = latest(job.id); run && !run->is_over())
    refuse(sqoop2::kAlreadyRunning, "Job '{}' is {}.", job.name, name_of(run->state));
}

Run Scheduler::start(const sqoop2::Job& job, const std::string& user) {
  require_idle(job);
  Run run{.job = job.id, .user = user, .created = now_millis()};
  repository_.save(run);
  const std::scoped_lock lock(mutex_);
  if (closing_) fail(ErrorKind::kTransient, "The server is stopping.");
  latest_[job.id] = run;
  queued_jobs_.push_back(job.id);
  changed_.notify_all();
  return run;
}

Run Scheduler::stop(const sqoop2::Job& job, const std::string& user, std::optional<int64_t> id) {
  std::unique_lock lock(mutex_);
  const auto found = latest_.find(job.id);
  if (found == latest_.end() || found->second.is_over() || (id && found->second.id != *id)) {
    if (!id) refuse(sqoop2::kNotRunning, "Job '{}' is not running.", job.name);
    lock.unlock();
    const std::optional<Run> ended = repository_.run(*id);
    if (!ended || ended->job != job.id) refuse(sqoop2::kNoSuchEntity, "Job '{}' has no run {}.", job.name, *id);
    return *ended;
  }
  found->second.stopped_by = user;
  Run run = found->second;
  if (std::erase(queued_jobs_, job.id) > 0) {
    lock.unlock();
    run.end_badly(run.why_interrupted());
    finish(run);
    return run;
  }
  changed_.wait(lock, [&] {
    const auto now = latest_.find(job.id);
    return now == latest_.end() || now->second.id != run.id || now->second.is_over();
  });
  lock.unlock();
  return repository_.run(run.id).value_or(run);
}

void Scheduler::forget(int64_t job) {
  const std::scoped_lock lock(mutex_);
  latest_.erase(job);
  totals_.erase(job);
}

bool Scheduler::must_wait(int64_t job) const {
  const std::scoped_lock lock(mutex_);
  const auto queued = std::ranges::find(queued_jobs_, job);
  return queued != queued_jobs_.end() && queued - queued_jobs_.begin() >= settings_.concurrency - busy_workers_;
}

std::optional<Run> Scheduler::latest(int64_t job) const {
  const std::scoped_lock lock(mutex_);
  const auto found = latest_.find(job);
  return found == latest_.end() ? std::nullopt : std::optional(found->second);
}

std::map<int64_t, Run> Scheduler::latest_runs() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::map<int64_t, Totals> Scheduler::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

void Scheduler::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !queued_jobs_.empty(); });
    if (queued_jobs_.empty()) return;
    Run run = latest_.at(queued_jobs_.front());
    queued_jobs_.pop_front();
    ++busy_workers_;
    const bool is_too_late = closing_;
    lock.unlock();
    try {
      if (is_too_late) fail(ErrorKind::kCancelled, "{}", run.why_interrupted());
      run = follow(run);
    } catch (const std::exception& error) {
      run.end_badly(error.what());
    }
    finish(std::move(run));
    lock.lock();
    --busy_workers_;
  }
}

Run Scheduler::follow(Run run) {
  TaskProcess process;
  Channel& channel = process.channel();
  channel.send(task_order(settings_, "run", run));
  std::optional<Stopwatch> ending;
  while (!channel.is_closed()) {
    if (const auto report = channel.receive(kStopCheckInterval)) run = *report;
    if (ending && ending->seconds() > kEndingWait.count()) process.kill();
    // Its end is shown only once its process has let go of the job.
    if (run.is_over()) continue;
    const std::scoped_lock lock(mutex_);
    Run& shown = latest_.at(run.job);
    run.stopped_by = shown.stopped_by;
    shown = run;
    if (ending || (!closing_ && run.stopped_by.empty())) continue;
    channel.send(run.stopped_by);
    ending.emplace();
  }
  const std::string how = process.wait();
  if (const auto saved = run.is_over() ? std::nullopt : repository_.run(run.id); saved && saved->is_over())
    run = *saved;
  if (!run.is_over()) run.end_badly(ending ? run.why_interrupted() : fmt::format("The run's process {}.", how));
  return run;
}

void Scheduler::finish(Run run) {
  try {
    if (const auto saved = repository_.run(run.id); !saved || !saved->is_over()) repository_.save(run);
    repository_.refresh(run.job);
    const int64_t age = settings_.history_age;
    repository_.forget_runs(run.job, age == 0 ? 0 : std::min(run.created, run.ended - age));
  } catch (const std::exception& error) {
    log::warning(fmt::format("Run {} could not be recorded. {}", run.id, error.what()));
  }
  log::note(fmt::format("Run {} of job '{}' {} after {:.2f} s: {}", run.id,
                        repository_.contents()->jobs.at(run.job)->name, name_of(run.state), run.seconds(),
                        run.error.empty() ? with_commas(run.rows) + " rows." : run.error));
  const std::scoped_lock lock(mutex_);
  Totals& totals = totals_[run.job];
  ++totals.runs[run.state];
  totals.rows += run.rows;
  totals.bytes += run.bytes;
  totals.seconds += run.seconds();
  latest_[run.job] = run;
  changed_.notify_all();
}

std::string try_link(const sqoop2::Link& link, const Settings& settings) {
  TaskProcess process;
  process.channel().send(task_order(settings, "link", link));
  if (const auto error = process.channel().receive(kLoginWait)) return *error;
  return process.channel().is_closed() ? fmt::format("The process that tried it {}.", process.wait())
                                       : fmt::format("It did not answer within {} seconds.", kLoginWait.count());
}

}  // namespace ladle::server
