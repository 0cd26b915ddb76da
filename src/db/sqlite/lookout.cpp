#include "db/sqlite/lookout.h"

#include <mutex>
#include <set>

#include "db/sqlite/session.h"

namespace ladle::db::sqlite {
namespace {

struct BusyFiles {
  std::mutex mutex;
  std::set<std::string> paths;
};

BusyFiles& busy_files() {
  static BusyFiles files;
  return files;
}

class SqliteLookout final : public Lookout {
 public:
  explicit SqliteLookout(const ConnectOptions& options) : session_(options) {
    sqlite3_file_control(session_.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file_));
  }

  bool has_log() { return session_.has_write_ahead_log(); }

  bool sees_a_waiter() override {
    int is_reserved = 0;
    return file_->pMethods->xCheckReservedLock(file_, &is_reserved) == SQLITE_OK && is_reserved != 0;
  }

  void end_readers(const std::stop_token& /*has_left*/) override {
    const std::scoped_lock lock(busy_files().mutex);
    busy_files().paths.insert(session_.options().url.database);
  }

 private:
  Session session_;
  sqlite3_file* file_ = nullptr;
};

}  // namespace

std::unique_ptr<Lookout> make_lookout(const ConnectOptions& options) {
  auto lookout = std::make_unique<SqliteLookout>(options);
  return lookout->has_log() ? nullptr : std::move(lookout);
}

bool has_held_up_writers(const std::string& path) {
  const std::scoped_lock lock(busy_files().mutex);
  return busy_files().paths.contains(path);
}

}  // namespace ladle::db::sqlite
