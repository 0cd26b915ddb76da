#pragma once

#include <atomic>
#include <chrono>

#include "core/error.h"
#include "core/properties.h"

namespace ladle {

/// A transient Error that trying again within this run cannot cure.
class Hopeless : public Error {
 public:
  explicit Hopeless(const std::string& message) : Error(ErrorKind::kTransient, message) {}
};

/// How long one remote file system is given to recover. Thread-safe.
///
/// A server that has never answered gets only a moment, since its address is more likely wrong than the server away.
/// So does one that has used up its time, which keeps clearing up from waiting all over again.
class Patience {
 public:
  /// Reads ladle.storage.retry-seconds.
  explicit Patience(const Properties& properties);

  std::chrono::seconds limit() const { return limit_; }
  void note_answer() { answers_ = true; }
  bool has_answered() const { return answers_; }
  /// From now on every server gets only a moment. For a process that has been told to stop.
  static void run_out();

  /// Runs `attempt` until it throws no transient Error, with growing pauses. A Setback is never repeated.
  template <class Attempt>
  auto retry(const Attempt& attempt) {
    for (Progress progress;;) {
      try {
        return attempt();
      } catch (const Error& error) {
        if (!pause_after(error, progress)) throw;
      }
    }
  }

 private:
  struct Progress {
    int failures = 0;
    std::chrono::steady_clock::time_point first_failure;
  };

  bool pause_after(const Error& error, Progress& progress);

  std::chrono::seconds limit_;
  std::atomic<bool> answers_ = false;
};

}  // namespace ladle
