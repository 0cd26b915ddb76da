#include "store/sync_store.h"

#include "store/held_job.h"
#include "store/records.h"

namespace ladle::store {

SyncStore::SyncStore(const db::Url& url, std::string name, bool create) : name_(std::move(name)) {
  check_name(name_, "A sync's");
  database_ = open_database(url, create);
}

void SyncStore::hold() {
  lock_ = wait_for_lock([this] { return database_->try_lock("sync " + name_); });
  if (!lock_) fail(ErrorKind::kTransient, "The sync {} is already running.", name_);
}

std::map<std::string, SyncedTable> SyncStore::tables() {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, SyncedTable> tables;
  if (!database_) return tables;
  for (const db::Row& row : database_->query(
           "SELECT name, state, progress, promise_token, promise_target, promise_progress FROM ladle_sync_tables"
           " WHERE sync = " +
           database_->literal(name_)))
    tables[db::text_at(row, 0)] = {.state = db::text_at(row, 1),
                                   .checkpoint = checkpoint_in(std::span(row).subspan(2))};
  return tables;
}

void SyncStore::save(const std::map<std::string, SyncedTable>& changed, const Run* run) {
  const std::scoped_lock lock(mutex_);
  const std::string sync = database_->literal(name_);
  database_->transaction([&] {
    for (const auto& [table, saved] : changed) {
      const std::string name = database_->literal(table);
      database_->query(fmt::format("DELETE FROM ladle_sync_tables WHERE sync = {} AND name = {}", sync, name));
      database_->query(fmt::format(
          "INSERT INTO ladle_sync_tables (sync, name, state, progress, promise_token, promise_target, promise_progress)"
          " VALUES ({}, {}, {}, {})",
          sync, name, database_->literal(saved.state), join(checkpoint_values(*database_, saved.checkpoint), ", ")));
    }
    if (run != nullptr) save_run(*database_, "ladle_sync_runs", name_, *run);
  });
}

std::vector<Run> SyncStore::runs(int limit) {
  const std::scoped_lock lock(mutex_);
  return database_ ? read_runs(*database_, "ladle_sync_runs", name_, limit) : std::vector<Run>();
}

void SyncStore::remove() {
  const std::scoped_lock lock(mutex_);
  database_->transaction([&] {
    database_->query("DELETE FROM ladle_sync_runs WHERE job = " + database_->literal(name_));
    database_->query("DELETE FROM ladle_sync_tables WHERE sync = " + database_->literal(name_));
  });
}

}  // namespace ladle::store
