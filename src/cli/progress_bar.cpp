#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "core/log_layout.h"
#include "core/strings.h"

namespace ladle::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRefresh = std::chrono::milliseconds(100);
constexpr size_t kBarWidth = 20;

std::string describe(int64_t rows, int64_t expected, double seconds) {
  const double rate = static_cast<double>(rows) / seconds;
  std::string counts = fmt::format("{} rows, {} rows/s", with_commas(rows), with_commas(static_cast<int64_t>(rate)));
  if (expected == 0) return counts;
  // The total is the server's guess, which the count may pass.
  const double done = std::min(static_cast<double>(rows) / static_cast<double>(expected), 0.99);
  const auto left = static_cast<int64_t>((seconds * (1 - done) / done) + 1);
  return fmt::format("[{:<{}}] {:2.0f}% {}, {}:{:02} left",
                     std::string(static_cast<size_t>(done * kBarWidth), '=') + ">", kBarWidth, 100 * done, counts,
                     left / 60, left % 60);
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void paint(const std::stop_token& stop, const Progress& progress) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  Clock::time_point start = Clock::now();
  bool painted = false;
  while (!never.wait_for(lock, stop, kRefresh, [&] { return stop.stop_requested(); })) {
    const int64_t rows = progress.rows;
    if (rows == 0) {
      start = Clock::now();
      continue;
    }
    const std::string line =
        describe(rows, progress.expected_rows, std::chrono::duration<double>(Clock::now() - start).count());
    // The cursor is left at the start of the line, so that a message takes the bar's place.
    std::fputs(fmt::format("\33[K{:.{}}\r", line, terminal_width() - 1).c_str(), stderr);
    painted = true;
  }
  if (painted) std::fputs("\33[K", stderr);
}

}  // namespace

ProgressBar::ProgressBar(const Invocation& invocation) {
  if (!invocation.as_sqoop && !invocation.arguments.has("verbose") && !log::is_json() && isatty(STDERR_FILENO) != 0)
    painter_ = std::jthread([this](const std::stop_token& stop) { paint(stop, progress_); });
}

}  // namespace ladle::cli
