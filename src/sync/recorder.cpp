#include "sync/recorder.h"

#include "core/log.h"

namespace ladle::sync {
namespace {

constexpr std::chrono::milliseconds kBetweenSaves{50};

}  // namespace

Recorder::Recorder(store::SyncStore& store)
    : store_(store), saver_([this](const std::stop_token& stop) { keep_saving(stop); }) {}

void Recorder::add(const std::string& table, store::SyncedTable record) {
  const std::scoped_lock lock(mutex_);
  unsaved_[table] = std::move(record);
  added_.notify_one();
}

void Recorder::finish(const store::Run& run) {
  saver_ = {};
  store_.save(unsaved_, &run);
}

void Recorder::keep_saving(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (added_.wait(lock, stop, [this] { return !unsaved_.empty(); }) && !stop.stop_requested()) {
    std::map<std::string, store::SyncedTable> records = std::exchange(unsaved_, {});
    lock.unlock();
    try {
      store_.save(records);
    } catch (const std::exception& error) {
      // `finish` tries again, and has a caller to tell.
      log::debug(error.what());
      lock.lock();
      unsaved_.merge(records);
      return;
    }
    lock.lock();
    added_.wait_for(lock, stop, kBetweenSaves, [] { return false; });
  }
}

}  // namespace ladle::sync
