#pragma once

#include <thread>

#include "cli/invocation.h"
#include "engine/transfer.h"

namespace ladle::cli {

/// Shows rows, rate and time left while it lives: on a terminal in one line that leaves no trace, and elsewhere in a
/// log line every ten seconds.
class ProgressBar {
 public:
  /// Under Sqoop's name, and with --verbose, there are log lines on a terminal too.
  explicit ProgressBar(const Invocation& invocation);

  /// That of the invocation's report.
  Progress* progress() { return &progress_; }

 private:
  Progress& progress_;
  std::jthread painter_;
};

}  // namespace ladle::cli
