#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <stop_token>

#include "db/connection.h"
#include "db/mysql/login.h"

namespace ladle::db::mysql {

/// In seconds, the most that every server takes for a limit on its waiting for us.
inline constexpr int kLongestTimeout = 2'147'483;

/// One logged-in connection to MySQL or MariaDB, with the settings that affect how values travel pinned.
class Session {
 public:
  explicit Session(ConnectOptions options);

  /// The options for another session with the very server that this one reached.
  ConnectOptions same_server() const;
  bool is_mariadb() const { return mariadb_connection(client_.get()) != 0; }
  bool has_backslash_escapes() const;
  /// Such as 80402.
  int version_number() const { return static_cast<int>(mysql_get_server_version(client_.get())); }
  std::string version() const { return mysql_get_server_info(client_.get()); }

  std::vector<Row> query(const std::string& sql);
  /// The first value of a result that has a row, with NULL as "".
  std::string value(const std::string& sql) { return first_value(query(sql)); }
  /// As in Connection.
  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler);
  /// Runs `sql`, which must return no rows, and returns the server's error number, which is 0 on success.
  unsigned attempt(const std::string& sql);
  /// A global variable. Empty if the server has none of that name.
  std::string variable(std::string_view name);
  /// Whether the server would run `sql`.
  bool accepts(const std::string& sql);
  /// Whether the user may read some column of the table.
  bool may_read(const std::string& table) { return accepts("SELECT 1 FROM " + table); }
  /// The message for the last failure.
  std::string last_error() const { return mysql_error(client_.get()); }
  std::string literal(std::string_view text);

  /// What one statement did. The figures are those of the server's remark, such as "Records: 3  Duplicates: 1".
  struct Change {
    int64_t affected = 0;
    /// Unset where the server lacks its file of messages.
    std::array<std::optional<int64_t>, 2> figures{};
  };
  /// Runs statements that change rows. A warning about a value is a data Error.
  std::vector<Change> change(const std::string& sql);
  void allow_several_statements() { mysql_set_server_option(client_.get(), MYSQL_OPTION_MULTI_STATEMENTS_ON); }
  bool has_row_aliases() const { return !is_mariadb() && version_number() >= 80'019; }
  bool can_load_data(const std::string& table);
  /// Whether a table that can roll back has been used since the last commit.
  bool is_in_transaction() const { return (client_->server_status & SERVER_STATUS_IN_TRANS) != 0; }
  bool has_warnings() const { return mysql_warning_count(client_.get()) > 0; }
  /// As `change`, for a LOAD DATA LOCAL whose file is `rows`. Returns how many rows it took.
  int64_t load_data(const std::string& sql, std::string_view rows);

  /// Prepares `sql` and shows its fields to `use`, in their own character sets.
  void describe(const std::string& sql, const std::function<void(std::span<const MYSQL_FIELD>)>& use);

  /// As in Connection.
  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler);
  void interrupt() noexcept;

  /// For a command whose answer has no end, after which the session is of no other use. A packet comes without its
  /// first byte, and lasts until the next.
  void send_command(uint8_t command, std::string_view arguments);
  std::string_view next_packet();

 private:
  using Statement = Handle<MYSQL_STMT, mysql_stmt_close>;

  /// For as long as the result lives, `interrupt` has a statement to cancel.
  [[nodiscard]] auto mark_busy() {
    busy_ = true;
    return ScopeExit([this] { busy_ = false; });
  }

  void pin_settings();
  void follow_encoding();
  /// As `attempt`, but it throws on failure, and any result is left waiting.
  void start(const std::string& sql);
  /// Hands on the result that is waiting, if there is one.
  bool take_result(const ResultHandler& handler);
  Statement prepare(const std::string& sql);
  unsigned stream_rows(std::span<const uint8_t> widths, CellGrid& grid);
  void check_warnings();
  void refuse_warnings(unsigned count);
  [[noreturn]] void fail_with(unsigned code, std::string_view message) const;
  [[noreturn]] void fail_with_last_error() const { fail_with(mysql_errno(client_.get()), last_error()); }

  ConnectOptions options_;
  Client client_;
  uint64_t thread_id_;
  bool converts_literals_ = false;
  std::mutex cancelling_;
  std::atomic<bool> busy_ = false;
  ByteBuffer received_;
  std::string_view unsent_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace ladle::db::mysql
