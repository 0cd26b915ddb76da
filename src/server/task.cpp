#include "server/task.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

#include "core/log.h"
#include "db/fence.h"
#include "server/channel.h"
#include "sqoop2/transfer.h"

namespace ladle::server {
namespace {

using sqoop2::Json;

constexpr auto kReportInterval = std::chrono::milliseconds(100);
constexpr auto kOrderWait = std::chrono::seconds(60);
constexpr auto kJobLockWait = std::chrono::seconds(2);

// The programs that a run starts must not hold it open.
int take_standard_input() {
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode))
    fail(ErrorKind::kUsage, "Only the server starts a task.");
  const int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
  close(STDIN_FILENO);
  open("/dev/null", O_RDONLY);
  return socket;
}

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const std::bad_alloc&) {
    return "Out of memory.";
  } catch (const std::exception& error) {
    return redact(error.what());
  }
}

class Task {
 public:
  Task(Channel& channel, const sqoop2::Site& site, std::stop_token stop)
      : channel_(channel), site_(site), stop_(std::move(stop)) {}

  void test(const sqoop2::Link& link) {
    channel_.send(failure_of([&] { sqoop2::test_connection(link, site_, stop_); }));
  }

  void run(sqoop2::Run run) {
    run_ = std::move(run);
    run_.state = sqoop2::State::kRunning;
    run_.started = now_millis();
    // Whoever gets the job's lock next must find the outcome in the store.
    std::optional<sqoop2::Repository> repository;
    std::unique_ptr<FileLock> lock;
    sqoop2::Transferred done;
    progress_.on_submitted = [this](const ClusterJob& job) {
      const std::scoped_lock guard(mutex_);
      run_.details.take_cluster_job(job);
    };
    std::jthread reporter([this](const std::stop_token& over) { report(over); });
    const std::string failure = failure_of([&] {
      repository.emplace();
      if (!db::poll(kJobLockWait, stop_, [&] { return (lock = repository->try_lock_job(run_.job)) != nullptr; }))
        fail(ErrorKind::kTransient, "An earlier run of the job is still ending.");
      done = sqoop2::run_job(*repository, run_.job, site_, stop_, progress_);
    });
    reporter = {};
    end(failure, done);
    if (const std::string unsaved = repository ? failure_of([&] { repository->save(run_); }) : ""; !unsaved.empty())
      log::warning(unsaved);
    channel_.send(run_);
  }

 private:
  // The only thread that touches the channel while the transfer lasts.
  void report(const std::stop_token& over) {
    std::unique_lock lock(mutex_);
    for (std::condition_variable_any pause; !over.stop_requested();
         pause.wait_for(lock, over, kReportInterval, [] { return false; })) {
      run_.rows = progress_.rows;
      run_.details.take_progress(progress_);
      channel_.send(run_);
      const std::optional<Json> stopper = channel_.receive({});
      if (told_to_stop_ || (!stopper && !channel_.is_closed())) continue;
      told_to_stop_ = true;
      run_.stopped_by = stopper.value_or("");
      if (!stop_.stop_requested()) ::kill(getpid(), SIGTERM);
    }
  }

  void end(const std::string& failure, const sqoop2::Transferred& done) {
    run_.details.take_progress(progress_);
    if (failure.empty()) {
      run_.state = sqoop2::State::kSucceeded;
      run_.ended = now_millis();
      run_.rows = done.moved.written.rows;
      run_.bytes = done.moved.written.bytes;
      run_.files = done.moved.written.files;
      run_.details.add_result("", done.moved, done.commit);
      run_.last_value = done.last_value;
    } else if (told_to_stop_) {
      // A failure may say more than that it was cancelled, such as that a commit was under way.
      run_.end_badly(
          std::string(trim(fmt::format("{} {}", run_.why_interrupted(), replace_all(failure, "Cancelled.", "")))));
    } else {
      run_.end_badly(failure);
    }
  }

  Channel& channel_;
  const sqoop2::Site& site_;
  std::stop_token stop_;
  Progress progress_;
  std::mutex mutex_;  // For the run, while it is reported.
  sqoop2::Run run_;
  bool told_to_stop_ = false;
};

}  // namespace

void run_task(const std::stop_token& stop) {
  Channel channel(take_standard_input());
  // It was started by a path that ends in "exe".
  prctl(PR_SET_NAME, "ladle");
  const std::optional<Json> order = channel.receive(kOrderWait);
  if (!order) fail(ErrorKind::kUsage, "The server gave its task no order.");
  Properties properties;
  for (const auto& [name, value] : order->at("properties").items()) properties.set(name, value.get<std::string>());
  const sqoop2::Site site{.properties = properties, .as_sqoop = order->at("as_sqoop")};
  Task task(channel, site, stop);
  order->contains("link") ? task.test(order->at("link")) : task.run(order->at("run"));
}

}  // namespace ladle::server
