#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <type_traits>

#include "core/error.h"
#include "core/scoped.h"
#include "engine/sink.h"

/// Starting a job over after a Setback. docs/guarantees.md says when that happens.
namespace ladle {

struct Progress;

struct RetryPolicy {
  /// How often a job may start over.
  int retries = 3;
  /// Each further pause is four times as long, up to five minutes, and up to a quarter more at random.
  std::chrono::milliseconds first_pause{1000};
  /// Called before each pause. May be empty.
  std::function<void(const Error& cause, std::chrono::milliseconds pause)> on_retry;
};

/// One try at a job. It can be repeated unless a sink that it watched says otherwise.
class Attempt {
 public:
  /// The result must end before the sink does, and after all that could fail: declare it right after the sink.
  [[nodiscard]] auto watch(const Sink& sink) {
    return ScopeExit([this, &sink] { can_repeat_ = can_repeat_ && sink.can_start_over(); });
  }
  /// For a job that has used up its input.
  void forbid_repeat() { can_repeat_ = false; }

  /// Whether the job may start over after `error`. `is_retry` says that it has reached its servers before.
  bool can_get_over(const std::exception& error, bool is_retry) const;

 private:
  bool can_repeat_ = true;
};

/// Calls `job` until it returns, and otherwise throws its last error. `progress`, which may be null, starts anew with
/// it.
void repeat_after_setbacks(const RetryPolicy& policy, const std::stop_token& stop, Progress* progress,
                           const std::function<void(Attempt&)>& job);

/// The same for a job with a result.
template <class Job>
auto with_retries(const RetryPolicy& policy, const std::stop_token& stop, Progress* progress, const Job& job) {
  std::invoke_result_t<Job, Attempt&> result;
  repeat_after_setbacks(policy, stop, progress, [&](Attempt& attempt) { result = job(attempt); });
  return result;
}

}  // namespace ladle
