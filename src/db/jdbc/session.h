#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "db/connection.h"
#include "db/jdbc/jvm.h"
#include "db/jdbc/types.h"
#include "db/jdbc/vendor.h"

namespace ladle::db::jdbc {

/// What the driver says of its database.
struct Facts {
  std::string product;
  std::string version;
  std::string quote;
  /// Before a wildcard in the name that a listing takes.
  std::string escape;
  std::string catalog;
  std::string schema;
  bool folds_to_lower = false;
  bool has_schemas = false;
  bool has_transactions = false;
  bool has_savepoints = false;
};

/// An Error with the vendor's own number for it, or 0.
class Refusal : public Error {
 public:
  Refusal(ErrorKind kind, const std::string& message, int code) : Error(kind, message), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

/// A table or procedure, as the driver's listings know it. An empty part matches any.
struct Place {
  std::string catalog;
  std::string schema;
  std::string name;
};

/// One connection in the bridge. It commits each statement until `begin`. As for Connection, only `interrupt` may be
/// called from another thread.
class Session {
 public:
  explicit Session(const ConnectOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const ConnectOptions& options() const { return options_; }
  const Vendor& vendor() const { return vendor_; }
  const Facts& facts() const { return facts_; }
  const Dialect& dialect() const { return dialect_; }

  std::vector<Described> describe(const std::string& sql);
  /// As Connection::query, with dates and times in ISO form. `most_rows` is 0 for all.
  std::vector<Row> query(const std::string& sql, int64_t most_rows = 0);
  /// Nothing if the database refuses the statement.
  std::optional<std::vector<Row>> attempt(const std::string& sql);
  /// In the columns that java.sql.DatabaseMetaData documents.
  std::vector<Row> list(Listing listing, const Place& place);
  /// As in Connection, but it commits nothing.
  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler);
  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler);

  /// Whether the last statement handed on any row.
  bool gave_rows() const { return gave_rows_; }

  void begin(Isolation isolation);
  void transact(Step step);

  /// The reply lasts until the next call. A refusal of unknown cause is an Error of kind `blame`.
  Fields call(Message& request, ErrorKind blame = ErrorKind::kUsage);
  void interrupt() noexcept;

 private:
  struct Outcome {
    std::optional<std::vector<Described>> columns;
    int64_t changed = 0;
  };

  void connect();
  int first_fetch_size() const;
  Outcome execute(const std::string& sql, int64_t most_rows);
  void fetch(std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler);
  void fetch_texts(std::span<const Fetch> fetches, const std::function<void(const Row&)>& take);
  std::vector<Row> fetch_all(std::span<const Described> columns);

  void send(Message& request);
  std::pair<Reply, Fields> receive();
  void receive_bytes(char* to, size_t size);
  void wait(int16_t for_requests);
  void abandon_rows() noexcept;
  [[noreturn]] void fail_with(Fields failure, ErrorKind blame) const;

  ConnectOptions options_;
  const Vendor& vendor_;
  std::shared_ptr<Jvm> jvm_;
  Pipes pipes_;
  Facts facts_;
  Dialect dialect_;
  ByteBuffer reply_;
  std::atomic<int64_t> serial_ = 0;
  /// When we stop waiting for the request under way, because it was cancelled or only clears up.
  std::atomic<std::chrono::steady_clock::time_point> deadline_;
  /// A request is unanswered, so no other can follow.
  bool busy_ = false;
  bool gave_rows_ = false;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace ladle::db::jdbc
