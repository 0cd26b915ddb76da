#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "core/log.h"
#include "core/log_layout.h"
#include "core/pause.h"
#include "core/strings.h"

namespace ladle::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRefresh = std::chrono::milliseconds(100);
constexpr auto kBetweenLines = std::chrono::seconds(10);
constexpr size_t kBarWidth = 20;

// The total is the server's guess, which the count may pass.
double share_done(int64_t rows, int64_t expected) {
  return expected == 0 ? 0 : std::min(static_cast<double>(rows) / static_cast<double>(expected), 0.99);
}

std::string describe(int64_t rows, int64_t expected, double seconds) {
  const double rate = static_cast<double>(rows) / seconds;
  std::string counts = fmt::format("{} rows, {} rows/s", with_commas(rows), with_commas(static_cast<int64_t>(rate)));
  if (expected == 0) return counts;
  const double done = share_done(rows, expected);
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
  Clock::time_point start = Clock::now();
  bool painted = false;
  while (pause_for(kRefresh, stop)) {
    const int64_t rows = progress.rows;
    if (rows == 0) {
      start = Clock::now();
      continue;
    }
    const std::string activity = progress.activity();
    const std::string line =
        (activity.empty() ? "" : fmt::format("{:.{}}  ", activity, terminal_width() / 2)) +
        describe(rows, progress.expected_rows, std::chrono::duration<double>(Clock::now() - start).count());
    // The cursor is left at the start of the line, so that a message takes the bar's place.
    std::fputs(fmt::format("\33[K{:.{}}\r", line, terminal_width() - 1).c_str(), stderr);
    painted = true;
  }
  if (painted) std::fputs("\33[K", stderr);
}

// The rate is that since the line before, so that a hang shows as one.
void log_lines(const std::stop_token& stop, const Progress& progress) {
  for (int64_t before = 0; pause_for(kBetweenLines, stop);) {
    const int64_t rows = progress.rows;
    const auto percent = static_cast<int>(100 * share_done(rows, progress.expected_rows));
    log::sqoop_line("mapreduce.Job", fmt::format(" map {}% reduce 0%", percent));
    const std::string activity = progress.activity();
    log::note(fmt::format("Progress: {} rows{}, {} in the last {} s{}.", with_commas(rows),
                          progress.expected_rows > 0 ? fmt::format(" (about {}%)", percent) : "",
                          with_commas(std::max<int64_t>(rows - std::exchange(before, rows), 0)), kBetweenLines.count(),
                          activity.empty() ? "" : "; " + activity));
  }
}

}  // namespace

ProgressBar::ProgressBar(const Invocation& invocation) : progress_(invocation.report->progress()) {
  const bool draws = !invocation.arguments.as_sqoop() && !invocation.arguments.has("verbose") && !log::is_json() &&
                     isatty(STDERR_FILENO) != 0;
  painter_ = std::jthread(draws ? paint : log_lines, std::cref(progress_));
}

}  // namespace ladle::cli
