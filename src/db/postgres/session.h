#pragma once

#include <libpq-fe.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <stop_token>

#include "core/scoped.h"
#include "db/connection.h"
#include "db/postgres/messages.h"
#include "db/postgres/stream.h"

namespace ladle::db::postgres {

/// The application_name of sessions that only read, which no fence need wait for.
inline constexpr std::string_view kReaderName = "ladle import";

/// The runs of one statement, which are sent together and answered in order.
struct Executions {
  std::vector<Parameters> parameters = {Parameters()};
  /// If set, it is given the index of each run after that run's last row.
  std::function<void(size_t)> after_each;
};

/// One logged-in libpq connection, with the settings that affect how values travel pinned.
class Session {
 public:
  explicit Session(const ConnectOptions& options);

  /// The options for another session with the very server that this one reached.
  ConnectOptions same_server() const;
  /// The same by the server's name, and with the login that libpq may have found in this machine's files or variables.
  ConnectOptions for_other_machines() const;
  const std::stop_token& stop() const { return options_.stop; }
  int server_version() const { return PQserverVersion(connection_.get()); }
  /// The server's process for the transaction that `set_savepoint` was called in.
  const std::string& process() const { return process_; }
  /// As Greenplum is: other servers hold its rows.
  bool is_distributed() const { return is_distributed_; }
  /// False before version 14, whose servers do not say.
  bool began_on_standby() const { return began_on_standby_; }

  using Result = Handle<PGresult, PQclear>;
  /// `sql` may be several statements; the last one's result is returned.
  Result execute(const std::string& sql);
  std::vector<Row> query(const std::string& sql);
  /// For a query that is sure to give one.
  Row row(const std::string& sql) { return query(sql).at(0); }
  /// As in Connection.
  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler);
  /// Runs a statement that changes rows, and returns how many.
  int64_t change(const std::string& sql);
  /// Runs a COPY FROM STDIN of `pieces`, and returns how many rows it took.
  int64_t copy_in(const std::string& sql, std::initializer_list<std::string_view> pieces);

  struct Field {
    std::string name;
    uint32_t oid;
    int32_t modifier;
    /// For money: the digits after the point in the session's currency.
    int money_scale;
  };
  std::vector<Field> describe(const std::string& sql);
  std::string literal(const std::string& text);

  /// From here on a failed statement undoes only itself, and the transaction with its snapshot lives on.
  void set_savepoint();

  /// As in Connection.
  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler,
            const Executions& executions = {});
  void interrupt() noexcept;
  /// For a protocol that is not libpq's to speak. The session is of no other use afterwards.
  Stream stream() { return Stream(connection_.get()); }

 private:
  Result checked(const std::function<PGresult*()>& call);
  void pin_settings();
  bool lacks_settings() const;
  void begin_statement();
  void exchange(const std::string& messages, ResultParser& parser, size_t batch_bytes);

  ConnectOptions options_;
  Handle<PGconn, PQfinish> connection_;
  Handle<PGcancelConn, PQcancelFinish> canceller_;
  std::mutex cancelling_;
  std::atomic<bool> busy_ = false;
  /// Behind a pooler, what each transaction has to start with.
  std::string local_settings_;
  std::string process_;
  bool is_distributed_ = false;
  bool began_on_standby_ = false;
  bool has_savepoint_ = false;
  bool failed_ = false;
  ByteBuffer received_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace ladle::db::postgres
