#include "engine/throttle.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "core/error.h"
#include "core/pause.h"

namespace ladle {
namespace {

constexpr double kPartSeconds = 0.1;
// Covers a sink's pause to write a row group, and lets no long stall end in a long burst.
constexpr double kMostCreditSeconds = 1;
// Keeps each wait within the range of the clock's integers.
constexpr double kLongestSleepSeconds = 3600;

size_t counted_bytes(const Schema& schema, const Batch& batch, int64_t first, int64_t end) {
  size_t bytes = 0;
  for (size_t i = 0; i < schema.size(); ++i) {
    const Array& values = batch.columns[i];
    bytes += (end - first) * (value_width(schema[i]) + 1);
    if (schema[i].holds_bytes()) bytes += values.offsets()[end] - values.offsets()[first];
  }
  return bytes;
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

PaceClock steady_pace_clock() {
  return {.now = steady_seconds, .sleep = [](double until, const std::stop_token& stop) {
            pause_for(std::chrono::duration<double>(std::min(until - steady_seconds(), kLongestSleepSeconds)), stop);
          }};
}

Throttle::Throttle(RateLimits limits, PaceClock clock) : limits_(limits), clock_(std::move(clock)) {}

void Throttle::start() {
  const std::scoped_lock lock(mutex_);
  if (!due_) due_ = clock_.now();
}

double Throttle::seconds_for(double rows, double bytes) const {
  return std::max(limits_.rows > 0 ? rows / limits_.rows : 0, limits_.bytes > 0 ? bytes / limits_.bytes : 0);
}

void Throttle::pay(double seconds, const std::stop_token& stop) {
  double due = 0;
  {
    const std::scoped_lock lock(mutex_);
    const double now = clock_.now();
    due = std::max(due_.value_or(now), now - kMostCreditSeconds) + seconds;
    due_ = due;
  }
  while (clock_.now() < due) {
    throw_if_stopped(stop);
    clock_.sleep(due, stop);
  }
}

void Throttle::pass(const Schema& schema, Batch batch, const std::stop_token& stop, const BatchHandler& handler) {
  const auto cost = [&](int64_t first, int64_t end) {
    return seconds_for(static_cast<double>(end - first), static_cast<double>(counted_bytes(schema, batch, first, end)));
  };
  if (!limits_.any() || batch.rows <= 1 || cost(0, batch.rows) <= kPartSeconds) {
    if (limits_.any()) pay(cost(0, batch.rows), stop);
    handler(std::move(batch));
    return;
  }
  std::vector<int64_t> part;
  for (int64_t row = 0; row < batch.rows; ++row) {
    part.push_back(row);
    if (row + 1 < batch.rows && cost(part.front(), row + 2) <= kPartSeconds) continue;
    pay(cost(part.front(), row + 1), stop);
    handler(take_rows(schema, batch, part));
    part.clear();
  }
}

}  // namespace ladle
