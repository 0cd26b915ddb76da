#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "db/connection.h"
#include "db/driver.h"
#include "storage/file_system.h"

namespace ladle::store {

/// The statements that take a store from one format to the next. In them, {name} is the type of a short key that
/// compares exactly and {text} that of any text. MySQL commits each by itself, so each must bear being run again.
using Migration = std::vector<std::string_view>;

/// The database that holds a store, be it SQLite, PostgreSQL or MySQL. For one thread.
class Database {
 public:
  /// Makes a missing SQLite file, and its folder, for their owner alone.
  explicit Database(const db::Url& url);

  /// 0 for a database with no store in it.
  int format();
  /// Applies those of `migrations` that the store has not had, the first of which makes format 1. Throws a usage
  /// Error if it has had more.
  void upgrade(std::span<const Migration> migrations);

  db::Connection& connection() { return *connection_; }
  std::vector<db::Row> query(const std::string& sql) { return connection_->query(sql); }
  std::string literal(const std::string& text);
  /// `work` is run again if the server has ended it in a deadlock.
  void transaction(const std::function<void()>& work);

  /// Null if another process holds the lock of that name. It dies with its process, and must not outlive the database.
  std::unique_ptr<FileLock> try_lock(std::string_view name);

 private:
  void try_transaction(const std::function<void()>& work);
  std::string with_types(std::string_view statement) const;

  db::Url url_;
  db::StoreSql sql_;
  std::unique_ptr<db::Connection> connection_;
};

}  // namespace ladle::store
