#include "storage/patience.h"

#include <algorithm>
#include <thread>

#include "core/log.h"
#include "core/setback.h"

namespace ladle {
namespace {

// Longer than a NameNode failover, or the minute that HDFS takes to close a dead DataNode's file.
constexpr int64_t kUsualSeconds = 120;
constexpr int kTriesOfSilentServer = 3;
constexpr std::chrono::milliseconds kFirstPause{50};
constexpr int kMostDoublings = 6;

std::atomic<bool> has_run_out = false;

}  // namespace

void Patience::run_out() { has_run_out = true; }

Patience::Patience(const Properties& properties)
    : limit_(properties.integer("ladle.storage.retry-seconds").value_or(kUsualSeconds)) {}

bool Patience::pause_after(const Error& error, Progress& progress) {
  if (error.kind() != ErrorKind::kTransient || dynamic_cast<const Hopeless*>(&error) != nullptr) return false;
  // A Setback is cured by starting the whole job over, not by repeating one request.
  if (dynamic_cast<const Setback*>(&error) != nullptr) return false;
  const auto now = std::chrono::steady_clock::now();
  if (progress.failures++ == 0) progress.first_failure = now;
  if (now - progress.first_failure >= limit_) answers_ = false;
  if ((!answers_ || has_run_out) && progress.failures >= kTriesOfSilentServer) return false;
  // The pauses so far add up to some seconds, so the user should hear why nothing moves.
  if (progress.failures == kMostDoublings + 1)
    log::warning(fmt::format("{} Trying again for up to {} seconds.", error.what(), limit_.count()));
  log::debug(fmt::format("{} Trying again.", error.what()));
  std::this_thread::sleep_for(kFirstPause * (1 << std::min(progress.failures - 1, kMostDoublings)));
  return true;
}

}  // namespace ladle
