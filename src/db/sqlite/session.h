#pragma once

#include <sqlite3.h>

#include <functional>
#include <stop_token>

#include "core/scoped.h"
#include "db/connection.h"

namespace ladle::db::sqlite {

using Statement = Handle<sqlite3_stmt, sqlite3_finalize>;

/// One open database file.
class Session {
 public:
  explicit Session(const ConnectOptions& options);

  const ConnectOptions& options() const { return options_; }
  sqlite3* handle() const { return database_.get(); }
  /// It reads a private copy of the file, so as not to hold up the file's writers.
  bool is_copy() const { return is_copy_; }

  bool has_write_ahead_log() { return first_value(query("PRAGMA journal_mode")) == "wal"; }

  /// The first statement of `sql`, or null if there is none. What follows it is left in `rest`.
  Statement prepare(std::string_view sql, std::string_view* rest = nullptr);
  /// Returns whether there is a row.
  bool step(const Statement& statement);
  std::vector<Row> query(const std::string& sql);

 private:
  static int wait_if_busy(void* self, int tries);
  [[noreturn]] void fail_with_last_error() const;
  /// After `sql` has failed. Throws that failure unless it is due to a double-quoted string in the schema.
  void allow_quoted_strings(std::string_view sql);
  /// Throws if the statement itself has a double-quoted name that is no column's.
  void check_quoted_names(std::string_view sql) const;

  ConnectOptions options_;
  bool is_copy_;
  bool allows_quoted_strings_ = false;
  Handle<sqlite3, sqlite3_close> database_;
  std::stop_callback<std::function<void()>> on_stop_;
};

std::string text_literal(std::string_view text);

/// Any primary key but the rowid has one. `table` is its name as a literal.
bool has_key_index(Session& session, const std::string& table);

/// The row that `statement` is at.
Row row_of(sqlite3_stmt* statement);

}  // namespace ladle::db::sqlite
