#include "store/database.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "core/error.h"
#include "core/log.h"
#include "core/setback.h"
#include "db/drivers/drivers.h"
#include "db/fence.h"
#include "storage/local.h"
#include "store/private_file.h"

namespace ladle::store {
namespace {

constexpr std::string_view kFormatTable = "ladle_format";
constexpr auto kUpgradeWait = std::chrono::seconds(60);
constexpr auto kDeadlockWait = std::chrono::seconds(20);

// Releases that run side by side must agree on this.
int64_t lock_number(const std::string& name) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(name.data()), name.size(), digest.data());
  return load_little<int64_t>(reinterpret_cast<const char*>(digest.data())) & INT64_MAX;
}

class ServerLock final : public FileLock {
 public:
  ServerLock(db::Connection& connection, std::string release) : connection_(connection), release_(std::move(release)) {}
  ServerLock(const ServerLock&) = delete;
  ServerLock& operator=(const ServerLock&) = delete;
  ~ServerLock() override {
    try {
      connection_.query(release_);
    } catch (const std::exception& error) {
      log::debug(error.what());
    }
  }

 private:
  db::Connection& connection_;
  std::string release_;
};

}  // namespace

Database::Database(const db::Url& url) : url_(url), sql_(db::driver_of(url).store) {
  // SQLite would make the file for everyone to read. Its journal gets the file's own mode.
  if (const auto file = db::file_of(url); file && !std::filesystem::exists(*file))
    close(open_private_file(*file, O_WRONLY));
  // With no stop token, since a run that was cancelled has still to be recorded.
  connection_ = db::connect_database({.url = url, .purpose = db::Purpose::kStatement}, {});
  if (!sql_.setup.empty()) query(std::string(sql_.setup));
}

int Database::format() {
  if (!connection_->find_table("", std::string(kFormatTable))) return 0;
  const db::Row row = query(fmt::format("SELECT MAX(version) FROM {}", kFormatTable)).at(0);
  return parse_integer<int>(db::text_at(row, 0)).value_or(0);
}

void Database::upgrade(std::span<const Migration> migrations) {
  const int newest = static_cast<int>(migrations.size());
  int version = format();
  std::unique_ptr<FileLock> lock;
  if (version < newest) {
    if (!db::poll(kUpgradeWait, {}, [&] { return (lock = try_lock("format")) != nullptr; }))
      fail(ErrorKind::kTransient, "Another process is still upgrading the job store.");
    version = format();
  }
  if (version > newest) {
    fail(ErrorKind::kUsage,
         "The job store '{}' has format {}, and this version of Ladle reads up to {}. Use a newer one.", url_.database,
         version, newest);
  }
  for (; version < newest; ++version) {
    transaction([&] {
      query(fmt::format("CREATE TABLE IF NOT EXISTS {} (version INTEGER PRIMARY KEY)", kFormatTable));
      for (const std::string_view statement : migrations[version]) query(with_types(statement));
      query(fmt::format("INSERT INTO {} VALUES ({})", kFormatTable, version + 1));
    });
  }
}

std::string Database::with_types(std::string_view statement) const {
  return replace_all(replace_all(statement, "{name}", sql_.name_type), "{text}", sql_.text_type);
}

std::string Database::literal(const std::string& text) {
  return sql_.has_plain_strings ? "'" + replace_all(text, "'", "''") + "'" : connection_->literal(text, {});
}

// MySQL locks the gaps between rows, so even jobs that have no row in common can deadlock.
void Database::transaction(const std::function<void()>& work) {
  const auto is_deadlock = [this](const Error& error) {
    const auto* setback = dynamic_cast<const Setback*>(&error);
    return setback != nullptr && setback->cause() == Setback::kConflict && !db::file_of(url_);
  };
  db::retry(kDeadlockWait, [&] { try_transaction(work); }, is_deadlock);
}

void Database::try_transaction(const std::function<void()>& work) {
  query(std::string(sql_.begin));
  try {
    work();
    query("COMMIT");
  } catch (const Error& cause) {
    try {
      query("ROLLBACK");
    } catch (const Error&) {
      throw Error(cause);
    }
    throw;
  }
}

std::unique_ptr<FileLock> Database::try_lock(std::string_view name) {
  if (const auto path = db::file_of(url_)) {
    const Location file = local_location(*path);
    return file.files->try_lock(fmt::format("{}-{:x}.lock", file.path, lock_number(std::string(name))));
  }
  const std::string place = db::text_at(query(fmt::format("SELECT {}", sql_.place)).at(0), 0);
  const std::string number = std::to_string(lock_number(fmt::format("{}/{}", place, name)));
  if (db::text_at(query("SELECT " + db::fill(sql_.try_lock, number)).at(0), 0) != "1") return nullptr;
  return std::make_unique<ServerLock>(*connection_, "SELECT " + db::fill(sql_.unlock, number));
}

}  // namespace ladle::store
