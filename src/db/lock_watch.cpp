#include "db/lock_watch.h"

#include "core/log.h"
#include "core/pause.h"
#include "core/setback.h"
#include "core/stopwatch.h"

namespace ladle::db {
namespace {

constexpr std::chrono::milliseconds kFirstLook(250);
constexpr std::chrono::milliseconds kBetweenLooks(100);
constexpr std::chrono::seconds kAfterAFailure(5);
// Reading that is about to end is not thrown away, and still nobody waits for a whole second.
constexpr double kSecondsOfGrace = 0.45;

}  // namespace

LockWatch::LockWatch(Scope scope, std::vector<Connection*> readers, std::stop_source given_way)
    : scope_(std::move(scope)),
      readers_(std::move(readers)),
      given_way_(std::move(given_way)),
      thread_([this](const std::stop_token& stop) { keep(stop); }) {}

void LockWatch::keep(const std::stop_token& stop) {
  for (auto pause = kFirstLook; pause_for(pause, stop); pause = kAfterAFailure) {
    try {
      const std::unique_ptr<Lookout> lookout = readers_.front()->open_lookout(scope_, readers_);
      if (!lookout || !wait_for_a_waiter(*lookout, stop)) return;
      given_way_.request_stop();
      lookout->end_readers(stop);
      return;
    } catch (const std::exception& error) {
      log::debug(fmt::format("Cannot watch for sessions that wait for our locks: {}", error.what()));
    }
  }
}

bool LockWatch::wait_for_a_waiter(Lookout& lookout, const std::stop_token& stop) {
  std::optional<Stopwatch> waiting;
  do {
    const Stopwatch look;
    waiting = lookout.sees_a_waiter() ? std::optional(waiting.value_or(look)) : std::nullopt;
    if (waiting && waiting->seconds() >= kSecondsOfGrace) return true;
  } while (pause_for(kBetweenLooks, stop));
  return false;
}

void fail_as_in_the_way() {
  fail(Setback::kConflict,
       "Another session was waiting for our lock on the source, so the reading gave way to it. To make other sessions "
       "wait instead, use --lock-policy hold.");
}

}  // namespace ladle::db
