#include "engine/retry.h"

#include <algorithm>
#include <random>

#include "core/log.h"
#include "core/pause.h"
#include "core/setback.h"
#include "engine/transfer.h"

namespace ladle {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kLongestPause = std::chrono::minutes(5);
constexpr int kPauseGrowth = 4;

// Jobs that one fault stopped together should not all come back together.
milliseconds spread_out(milliseconds pause) {
  std::random_device random;
  return pause + milliseconds(std::uniform_int_distribution<int64_t>(0, pause.count() / 4)(random));
}

}  // namespace

bool Attempt::can_get_over(const std::exception& error, bool is_retry) const {
  const auto* setback = dynamic_cast<const Setback*>(&error);
  return can_repeat_ && setback != nullptr && (is_retry || setback->cause() != Setback::kUnreachable);
}

void repeat_after_setbacks(const RetryPolicy& policy, const std::stop_token& stop, Progress* progress,
                           const std::function<void(Attempt&)>& job) {
  milliseconds usual = policy.first_pause;
  for (int retries = 0;; ++retries) {
    const milliseconds pause = spread_out(usual);
    Attempt attempt;
    try {
      job(attempt);
      return;
    } catch (const Error& error) {
      if (retries >= policy.retries || !attempt.can_get_over(error, retries > 0)) throw;
      throw_if_stopped(stop);
      log::warning(fmt::format("{} Starting over in {:.1f} s (retry {} of {}).", error.what(),
                               std::chrono::duration<double>(pause).count(), retries + 1, policy.retries));
      if (policy.on_retry) policy.on_retry(error, pause);
    }
    if (progress != nullptr) progress->rows = progress->expected_rows = 0;
    pause_for(pause, stop);
    throw_if_stopped(stop);
    usual = std::max(usual, std::min(usual * kPauseGrowth, kLongestPause));
  }
}

}  // namespace ladle
