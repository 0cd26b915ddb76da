#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>

#include "types/array.h"

namespace ladle {

/// The most that may pass in a second. 0 is no limit. A value counts as its size in a batch, and one byte more.
struct RateLimits {
  double rows = 0;
  double bytes = 0;

  bool any() const { return rows > 0 || bytes > 0; }
};

/// Time in seconds, from any origin.
struct PaceClock {
  std::function<double()> now;
  /// May return early if there is a request to stop.
  std::function<void(double until, const std::stop_token&)> sleep;
};
PaceClock steady_pace_clock();

/// Holds all the rows of a job to one rate. Thread-safe.
///
/// Rows are paid for before they pass, so the average since `start` is never above the limit, however short the job.
/// Time that was lost elsewhere is made up for, though no more than a second of it.
class Throttle {
 public:
  explicit Throttle(RateLimits limits, PaceClock clock = steady_pace_clock());

  RateLimits limits() const { return limits_; }

  /// Says that reading begins. Only the first call counts.
  void start();
  /// Hands on the rows of `batch` in order, in parts of about a tenth of a second, each when it is due.
  /// Throws soon after a request to `stop`.
  void pass(const Schema& schema, Batch batch, const std::stop_token& stop, const BatchHandler& handler);

 private:
  double seconds_for(double rows, double bytes) const;
  void pay(double seconds, const std::stop_token& stop);

  RateLimits limits_;
  PaceClock clock_;
  std::mutex mutex_;
  /// When all the rows so far are paid for.
  std::optional<double> due_;
};

}  // namespace ladle
