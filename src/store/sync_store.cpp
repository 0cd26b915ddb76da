#include "store/sync_store.h"

#include "store/held_job.h"
#include "store/records.h"
#include "store/run_json.h"
#include "store/run_table.h"

namespace ladle::store {
namespace {

SyncStatus read_status(Database& database, const std::string& name) {
  const std::vector<db::Row> rows =
      database.query("SELECT status FROM ladle_sync_status WHERE sync = " + database.literal(name));
  return object_in(rows.empty() ? "" : db::text_at(rows.front(), 0));
}

class SyncHistory final : public History {
 public:
  explicit SyncHistory(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  std::vector<Standing> standings() override {
    std::vector<Standing> syncs = runs_.standings();
    for (Standing& sync : syncs) sync.sync = read_status(*database_, sync.name);
    return syncs;
  }

  std::vector<Run> runs(const std::string& name, int limit) override { return runs_.runs(name, limit); }

 private:
  std::unique_ptr<Database> database_;
  RunTable runs_ = RunTable::of_syncs(*database_);
};

}  // namespace

SyncStore::SyncStore(const db::Url& url, std::string name, bool create) : name_(std::move(name)) {
  check_name(name_, "A sync's");
  database_ = open_database(url, create);
}

void SyncStore::hold() {
  lock_ = wait_for_lock([this] { return RunTable::of_syncs(*database_).try_lock(name_); });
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

void SyncStore::save(const std::map<std::string, SyncedTable>& changed, const Run* run, const SyncStatus* status) {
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
    if (run != nullptr) RunTable::of_syncs(*database_).save(name_, *run);
    if (status == nullptr) return;
    database_->query("DELETE FROM ladle_sync_status WHERE sync = " + sync);
    database_->query(fmt::format("INSERT INTO ladle_sync_status (sync, status) VALUES ({}, {})", sync,
                                 database_->literal(ascii_json(*status))));
  });
}

std::vector<Run> SyncStore::runs(int limit) {
  const std::scoped_lock lock(mutex_);
  return database_ ? RunTable::of_syncs(*database_).runs(name_, limit) : std::vector<Run>();
}

SyncStatus SyncStore::status() {
  const std::scoped_lock lock(mutex_);
  return database_ ? read_status(*database_, name_) : SyncStatus();
}

void SyncStore::remove() {
  const std::scoped_lock lock(mutex_);
  database_->transaction([&] {
    RunTable::of_syncs(*database_).remove(name_);
    for (const char* table : {"ladle_sync_tables", "ladle_sync_status"})
      database_->query(fmt::format("DELETE FROM {} WHERE sync = {}", table, database_->literal(name_)));
  });
}

std::unique_ptr<History> open_sync_history(const db::Url& url) {
  std::unique_ptr<Database> database = open_unchanged(url);
  return database ? std::make_unique<SyncHistory>(std::move(database)) : nullptr;
}

}  // namespace ladle::store
