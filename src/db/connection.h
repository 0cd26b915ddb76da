#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/error.h"
#include "db/cells.h"
#include "db/dialect.h"
#include "db/query_shape.h"
#include "db/url.h"

namespace ladle::db {

enum class Purpose : uint8_t {
  kRead,       // Time limits are lifted, and a table whose row security would hide rows is an error.
  kLoad,       // Time limits are lifted, and the server is made as strict as it can be.
  kStatement,  // As the user's own client would have it.
};

struct ConnectOptions {
  Url url;
  /// The zone of Sqoop's JVM, which PostgreSQL's JDBC driver made the session's.
  std::string client_zone = "UTC";
  /// Deliver MySQL's TIMESTAMP as Sqoop saw it: not an instant but its calendar fields in the session's zone.
  bool session_timestamps = false;
  /// If set with it, MySQL's timestamps are taken to be in this zone, so that those that are loaded are moved to it
  /// from `client_zone`. Moving those that are read is for TransferOptions::source_zone.
  std::string connectors_zone;
  Purpose purpose = Purpose::kRead;
  /// Make a SQLite file that does not exist.
  bool create_file = false;
  /// Readers share no snapshot (--snapshot none).
  bool independent_readers = false;
  /// Readers keep their locks although another session waits for them (--lock-policy hold). See lock_watch.h.
  bool holds_locks = false;
  /// On MySQL: invisible columns are left out, and the server's sql_mode decides whether a 0 asks for the next id.
  bool as_sqoop = false;
  /// A request to stop interrupts whatever the connection is doing.
  std::stop_token stop;
};

/// One row of a small result, as text.
using Row = std::vector<std::optional<std::string>>;

struct Heading {
  std::string label;
  /// The most characters that a value can take, as a JDBC driver would say.
  int64_t width;
};

/// Takes the first result of a user's statement as it arrives.
struct ResultHandler {
  std::function<void(const std::vector<Heading>&)> start;
  std::function<void(const Row&)> row;
};

struct ResultColumn {
  /// In the kind that holds the type best.
  Column column;
  /// The driver's own code for the type, and whatever else it needs to choose a Fetch.
  uint64_t native_type = 0;
  std::string native_detail;
  /// Values compare as they sort, and each has a literal that equals it: ranges of this column miss no row.
  bool orderable = false;
  /// The server stores instants, and shows and compares them as the session's local time.
  bool is_shown_locally = false;
};

/// The tables behind a table's name or a query.
struct Footprint {
  /// Quoted. Drivers that find a query's tables by themselves leave this empty for a query.
  std::vector<std::string> tables;
  /// Why several connections could not read it as one would; empty if they can.
  std::string obstacle;
  /// The obstacle lies in the query's own expressions, and not in its tables.
  bool blames_query = false;

  /// Makes it the obstacle that the query uses `what`, such as a volatile function.
  void blame_query(std::string_view what) {
    obstacle = fmt::format("the query uses {}", what);
    blames_query = true;
  }
};

struct Table {
  /// Quoted, and qualified if a schema was given.
  std::string sql_name;
  /// How the driver finds it in the catalog.
  std::string in_catalog;
  /// All of them, hidden and generated ones too, in the table's order.
  std::vector<std::string> columns;
  /// Those of them that a job takes only if it names them.
  std::vector<std::string> left_out;
  /// There are more, which the catalog hides because the user may not read them.
  bool has_unlisted_columns = false;
  /// Empty unless the user may read it.
  std::vector<std::string> primary_key;
  bool is_view = false;
  /// As in Footprint.
  std::string obstacle;
  /// An expression by which ranges of rows are found without a key, if there is one.
  std::string row_address;
  /// It is the primary key under another name.
  bool address_is_key = false;
  /// Set if addresses are counted in pages (Dialect::page_start). An estimate.
  std::optional<int64_t> pages;
  /// What follows the name wherever rows are read or written, such as " WITH (NOLOCK)".
  std::string hints;

  std::vector<std::string> usual_columns() const {
    std::vector<std::string> usual = columns;
    for (const std::string& name : left_out) std::erase(usual, name);
    return usual;
  }
};

struct Estimate {
  double rows = 0;
  /// The server would read whole tables rather than look the rows up.
  bool scans = false;
};

/// What a snapshot has to cover.
struct Scope {
  std::vector<std::string> tables;
  std::string query;
  /// The snapshot begins only if Connection::log_position will be exact for these tables.
  bool needs_log_position = false;
};

/// From Connection::read: the server holds text that it cannot send as UTF-8.
class UnreadableText : public Error {
 public:
  UnreadableText(const std::string& message, std::string test)
      : Error(ErrorKind::kData, message), test_(std::move(test)) {}
  /// The condition that the value {} is such text.
  const std::string& test() const { return test_; }

 private:
  std::string test_;
};

/// A table whose rows a SELECT of another table returns too.
struct Descent {
  std::string table;
  std::string ancestor;
  bool has_more_columns = false;
  /// The condition on the ancestor's rows that leaves them out.
  std::string without;
};

/// A session of its own, from which the locks of some readers are watched.
class Lookout {
 public:
  virtual ~Lookout() = default;
  /// Whether another session is waiting for one of them. It answers promptly.
  virtual bool sees_a_waiter() = 0;
  /// Just after the job has been told to give way. `has_left` is requested when it is about to close them itself.
  virtual void end_readers(const std::stop_token& has_left) = 0;
};

/// A transaction has at most one savepoint at a time.
enum class Step : uint8_t { kCommit, kRollBack, kSetSavepoint, kReturnToSavepoint, kReleaseSavepoint };

class Fence;
class Loading;
struct Target;
class Connection;
using Connections = std::vector<std::unique_ptr<Connection>>;

struct Companions {
  Connections connections;
  /// Why there are fewer than were asked for.
  std::string shortfall;
};

/// A session with a database. One thread may use it at a time, apart from `interrupt`. Failures throw Error.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual const Dialect& dialect() const = 0;
  /// For small results.
  virtual std::vector<Row> query(const std::string& sql) = 0;
  /// No more than `count` rows of a SELECT.
  virtual std::vector<Row> first_rows(const std::string& sql, int64_t count);
  /// For a transaction that Loading::begin began.
  virtual void transact(Step step);
  /// Runs and commits a user's statement, of any kind. Returns how many rows it changed, or nothing if it gave a
  /// result.
  virtual std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler) = 0;
  /// SQL for a value of `column` that `query` returned through Dialect::key_text.
  virtual std::string literal(const std::string& text, const Column& column) = 0;

  virtual std::vector<std::string> list_databases();
  /// The tables that Sqoop listed, which on PostgreSQL leaves views out unless `all` that can be read are wanted. An
  /// empty `schema` means the session's own. These four come before `begin_snapshot`.
  virtual std::vector<std::string> list_tables(const std::string& schema, bool all) = 0;
  /// Those of one schema's tables, directly or not.
  std::vector<Descent> list_descents(const std::string& schema);
  virtual std::optional<Table> find_table(const std::string& schema, const std::string& name) = 0;
  /// Looks for obstacles that the query's words do not show, such as views and volatile functions.
  virtual Footprint inspect(const QueryShape& query) = 0;

  /// The columns that `sql` would return, without running it.
  virtual std::vector<ResultColumn> describe(const std::string& sql) = 0;
  /// The planner's guess; nothing if the database offers none.
  virtual std::optional<Estimate> estimate(const std::string& sql) = 0;
  /// The Fetch may deliver another kind than was wished for, from which the caller converts.
  virtual Fetch choose_fetch(const ResultColumn& column, Wish wish) = 0;

  /// Fixes this connection on one point in time, for good, and returns up to `wanted` more that see the very same.
  virtual Companions begin_snapshot(const Scope& scope, int wanted) = 0;
  /// Of the connection that began such a snapshot, as a ChangeLog takes it.
  virtual std::string log_position() const { return ""; }
  /// Whether a snapshot with companions outlives any one of its connections. If so, `rejoin` gives a new connection in
  /// place of this one, which is lost, or null. Other threads may be using the others.
  virtual bool may_rejoin() const { return false; }
  virtual std::unique_ptr<Connection> rejoin() { return nullptr; }
  /// After the last read: throws if something that a snapshot cannot hold off has changed the tables.
  virtual void check_snapshot() {}
  /// From any thread, for `readers` of this driver that have begun their snapshots. Null if there is nothing to watch,
  /// or no way to.
  virtual std::unique_ptr<Lookout> open_lookout(const Scope& /*scope*/,
                                                std::span<Connection* const> /*readers*/) const {
    return nullptr;
  }

  /// Streams the result of `sql`, whose select list follows `fetches`, and returns only if it saw the true end.
  /// If `handler` throws, the statement is cancelled and the snapshot stays usable.
  virtual void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
                    const BatchHandler& handler) = 0;
  /// The server's name and version.
  virtual std::string product() = 0;
  /// For an incremental import. It must not outlive the connection.
  virtual std::unique_ptr<Fence> fence() = 0;
  /// For Purpose::kLoad. It must not outlive the connection.
  virtual std::unique_ptr<Loading> loading() = 0;
  /// Outside a transaction, before all rows of `target` are deleted. Throws a usage Error if it finds a foreign key to
  /// them that list_foreign_keys does not show. Returns true if a key that cascades or sets NULL may have escaped it.
  virtual bool check_hidden_keys(const Target& /*target*/) { return false; }

  /// Cancels the statement that another thread is running, if there is one.
  virtual void interrupt() noexcept = 0;
};

/// For drivers: calls `open` `count` times at once, and keeps the connections that it gets.
Companions open_companions(int count, const std::function<std::unique_ptr<Connection>()>& open);

/// For drivers: the obstacle that any view is.
std::string view_obstacle(std::string_view name);

/// For drivers: the error for a result whose columns are no longer those that were described.
[[noreturn]] void fail_columns_changed();

/// The server has answered no, and would again. The connection is still good.
inline bool is_refusal(const Error& error) {
  return error.kind() == ErrorKind::kUsage || error.kind() == ErrorKind::kData;
}

/// The first column of each row.
std::vector<std::string> first_column(const std::vector<Row>& rows);

/// The second columns of the rows, in a group for each run of equal first columns.
std::vector<std::vector<std::string>> grouped(const std::vector<Row>& rows);

/// The value in column `index` of `row`, with NULL as "".
inline std::string text_at(const Row& row, size_t index) { return row.at(index).value_or(""); }
/// The same for the first column of the first row, which must be there.
inline std::string first_value(const std::vector<Row>& rows) { return text_at(rows.at(0), 0); }

}  // namespace ladle::db
