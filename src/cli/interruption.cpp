#include "cli/interruption.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>
#include <thread>

#include "storage/patience.h"

namespace ladle::cli {
namespace {

constexpr unsigned kGraceSeconds = 10;

sem_t signalled;
std::atomic<bool> stopping = false;

// Stopping talks to the database, which a signal handler may not, so it only wakes a thread.
extern "C" void on_signal(int /*signal*/) {
  if (stopping.exchange(true)) {
    constexpr std::string_view kMessage = "ladle: error: Cancelled without clearing up, which the next run will do.\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(1);
  }
  alarm(kGraceSeconds);
  sem_post(&signalled);
}

std::stop_token start_watching() {
  const std::stop_source source;
  sem_init(&signalled, 0, 0);
  std::thread([source] {
    while (sem_wait(&signalled) != 0) {
    }
    Patience::run_out();
    source.request_stop();
  }).detach();
  for (const int signal : {SIGINT, SIGTERM, SIGALRM}) std::signal(signal, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  return source.get_token();
}

}  // namespace

std::stop_token stop_on_signals() {
  static const std::stop_token token = start_watching();
  return token;
}

}  // namespace ladle::cli
