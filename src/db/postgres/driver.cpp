#include "db/postgres/driver.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/error.h"
#include "core/log.h"
#include "core/pause.h"
#include "core/setback.h"
#include "db/postgres/change_log.h"
#include "db/postgres/decode.h"
#include "db/postgres/fence.h"
#include "db/postgres/heap_reader.h"
#include "db/postgres/loading.h"
#include "db/postgres/replication.h"
#include "db/postgres/session.h"
#include "db/sharing.h"
#include "types/parse.h"

namespace ladle::db::postgres {
namespace {

constexpr Dialect kDialect = with_postgres_ways({.page_start = "'({},0)'",
                                                 .list_databases = "SELECT datname FROM pg_database",
                                                 .overriding_identity = "OVERRIDING SYSTEM VALUE",
                                                 .longest_name = kLongestPostgresName});
constexpr int kFirstWithIdentities = 100'000;
constexpr int kFirstWithTidRanges = 140'000;
constexpr int kSnapshotAttempts = 5;
constexpr std::string_view kReadableKinds = "('r', 'p', 'v', 'm', 'f')";

// The user's relations that this session has locked, which planning a statement does to all that it will read.
constexpr std::string_view kLockedRelations =
    "pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation"
    " WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND l.relation >= 16384";

std::string obstacle_of(const std::string& kind, const std::string& name) {
  if (kind == "v") return view_obstacle(name);
  if (kind == "f") return fmt::format("'{}' is a foreign table, which no snapshot covers", name);
  return "";
}

std::string explain_all(const Scope& scope) {
  std::string sql;
  for (const std::string& table : scope.tables) sql += fmt::format("EXPLAIN SELECT FROM {};", table);
  if (!scope.query.empty()) sql += fmt::format("EXPLAIN {};", scope.query);
  return sql + "SET LOCAL lock_timeout TO DEFAULT;";
}

// A user's query may call a function that writes. While we wait for a lock we hold others, so the wait is short.
std::string begin_reading(const Scope& scope) {
  return fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ{}; SET LOCAL lock_timeout = 250;",
                     scope.query.empty() ? " READ ONLY" : "");
}

// A session that waits for an exclusive lock holds up all who come after it.
class PostgresLookout final : public Lookout {
 public:
  /// `readers` lists their processes.
  PostgresLookout(const ConnectOptions& options, const std::string& readers)
      : session_(options),
        waited_for_(
            fmt::format("WITH l AS (TABLE pg_locks) SELECT FROM l w JOIN l h USING (database, relation)"
                        " WHERE NOT w.granted AND w.mode = 'AccessExclusiveLock' AND h.granted AND h.pid IN ({})",
                        readers)),
        end_(fmt::format("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid IN ({})", readers)) {}

  bool sees_a_waiter() override { return !session_.query(waited_for_).empty(); }
  void end_readers(const std::stop_token& /*has_left*/) override { session_.execute(end_); }

 private:
  Session session_;
  std::string waited_for_;
  std::string end_;
};

class PostgresConnection final : public Connection, public PagedConnection, public Sharing {
 public:
  explicit PostgresConnection(const ConnectOptions& options) : session_(options) {
    if (session_.server_version() < kFirstWithIdentities) dialect_.overriding_identity = "";
    // Greenplum places the rows by the key that the table is made with.
    dialect_.builds_keys_faster = !session_.is_distributed();
  }

  const Dialect& dialect() const override { return dialect_; }
  std::vector<Row> query(const std::string& sql) override { return session_.query(sql); }
  std::string literal(const std::string& text, const Column& column) override {
    // In quotes, 1.5 could not be compared with an integer.
    return column.kind == Kind::kNumberText && parse_numeral(text) ? text : session_.literal(text);
  }

  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler) override {
    return session_.evaluate(sql, handler);
  }

  std::vector<std::string> list_tables(const std::string& schema, bool all) override {
    const std::string own_schemas = all ? "ANY (current_schemas(false))" : "current_schema()";
    return first_column(query(
        fmt::format("SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN {} "
                    "AND nspname = {} ORDER BY 1",
                    all ? kReadableKinds : "('r', 'p')", schema.empty() ? own_schemas : session_.literal(schema))));
  }

  std::optional<Table> find_table(const std::string& schema, const std::string& name) override {
    Table table{.sql_name = (schema.empty() ? "" : kDialect.quote(schema) + ".") + kDialect.quote(name)};
    const std::string oid = fmt::format("to_regclass({})", session_.literal(table.sql_name));
    // A range of addresses on a parent is applied to each descendant, so the largest of them sets the pages.
    const std::vector<Row> family =
        query(fmt::format("WITH RECURSIVE family (member) AS (SELECT {0}::oid UNION SELECT inhrelid FROM pg_inherits"
                          " JOIN family ON inhparent = member)"
                          " SELECT relkind, relname, pg_relation_size(member) / current_setting('block_size')::int,"
                          " has_table_privilege({0}, 'SELECT') FROM pg_class c JOIN family ON c.oid = member"
                          " WHERE relkind IN {1}",
                          oid, kReadableKinds));
    if (family.empty()) return std::nullopt;
    table.is_view = first_value(family) == "v";
    int64_t pages = 0;
    for (const Row& member : family) {
      if (table.obstacle.empty()) table.obstacle = obstacle_of(text_at(member, 0), text_at(member, 1));
      pages = std::max(pages, parse_integer<int64_t>(text_at(member, 2)).value_or(0));
    }
    if (table.obstacle.empty() && text_at(family.front(), 3) == "t" &&
        session_.server_version() >= kFirstWithTidRanges && !session_.is_distributed()) {
      table.row_address = "ctid";
      table.pages = pages;
    }

    std::vector<std::pair<int, std::string>> key;
    bool key_readable = true;
    for (const Row& column :
         query(fmt::format("SELECT attname, (SELECT i FROM generate_subscripts(conkey, 1) i WHERE conkey[i] = attnum),"
                           " has_column_privilege(attrelid, attnum, 'SELECT')"
                           " FROM pg_attribute LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'"
                           " WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                           oid))) {
      table.columns.push_back(text_at(column, 0));
      if (const auto position = parse_integer<int>(text_at(column, 1))) {
        key.emplace_back(*position, table.columns.back());
        key_readable = key_readable && text_at(column, 2) == "t";
      }
    }
    std::ranges::sort(key);
    if (key_readable) table.primary_key.append_range(key | std::views::values);
    return table;
  }

  Footprint inspect(const QueryShape& shape) override {
    Footprint footprint;
    const std::vector<Row> relations = query(
        fmt::format("BEGIN; EXPLAIN {}; SELECT relkind, relname FROM {}", shape.with(kAlwaysTrue), kLockedRelations));
    session_.execute("ROLLBACK");
    for (const Row& relation : relations) {
      if (footprint.obstacle.empty()) footprint.obstacle = obstacle_of(text_at(relation, 0), text_at(relation, 1));
    }
    const auto list = [this](const std::set<std::string>& names) {
      std::string sql = "NULL";
      for (const std::string& name : names) sql += ", " + session_.literal(name);
      return sql;
    };
    const std::vector<Row> functions = query(fmt::format(
        "SELECT proname FROM pg_proc WHERE (lower(proname) IN ({}) AND oid IN (SELECT aggfnoid FROM pg_aggregate))"
        " OR (lower(proname) IN ({}) AND (provolatile = 'v' OR proname IN ('now', 'statement_timestamp',"
        " 'transaction_timestamp', 'pg_backend_pid', 'txid_current', 'pg_current_xact_id')))",
        list(shape.outer_functions), list(shape.functions)));
    if (!functions.empty()) footprint.blame_query(first_value(functions) + "()");
    return footprint;
  }

  std::vector<ResultColumn> describe(const std::string& sql) override {
    std::vector<ResultColumn> columns;
    for (auto& field : session_.describe(sql))
      columns.push_back(describe_type(std::move(field.name), field.oid, field.modifier, field.money_scale));
    return columns;
  }

  std::optional<Estimate> estimate(const std::string& sql) override {
    const std::string plan = join(first_column(query("EXPLAIN " + sql)), "\n");
    const size_t rows = plan.find(" rows=", plan.find("  (cost="));
    if (rows == std::string::npos) return std::nullopt;
    return Estimate{.rows = std::strtod(&plan[rows + 6], nullptr), .scans = plan.contains("Seq Scan")};
  }

  Fetch choose_fetch(const ResultColumn& column, Wish wish) override { return fetch_for(column, wish); }

  Companions begin_snapshot(const Scope& scope, int wanted) override {
    const Invitation invitation = invite(scope, wanted);
    if (invitation.fit != Fit::kExact) return {.shortfall = invitation.shortfall};
    if (wanted == 0) return {};
    shared_ = std::make_shared<Shared>(session_.same_server(), scope);
    shared_->exports.push_back(invitation.token);
    return open_companions(wanted, [&] { return companion_in(invitation.token); });
  }

  std::string log_position() const override { return log_position_; }
  bool may_rejoin() const override { return shared_ != nullptr; }

  // An exported snapshot lasts as long as the transaction that exported it, and any of those may be the lost one.
  std::unique_ptr<Connection> rejoin() override {
    std::unique_lock lock(shared_->mutex);
    const std::vector<std::string> exports = shared_->exports;
    lock.unlock();
    for (const std::string& snapshot : exports) {
      try {
        return companion_in(snapshot);
      } catch (const Error& error) {
        log::debug(error.what());
        if (error.kind() == ErrorKind::kTransient || error.kind() == ErrorKind::kCancelled) break;
      }
    }
    return nullptr;
  }

  std::unique_ptr<Lookout> open_lookout(const Scope& /*scope*/, std::span<Connection* const> readers) const override {
    std::vector<std::string> processes;
    for (const Connection* reader : readers)
      processes.push_back(dynamic_cast<const PostgresConnection&>(*reader).session_.process());
    return std::make_unique<PostgresLookout>(session_.same_server(), join(processes, ", "));
  }

  ConnectOptions address() const override { return session_.for_other_machines(); }

  Invitation invite(const Scope& scope, int wanted) override {
    held_.explain = explain_all(scope);
    for (int attempt = 1; !take_snapshot(scope); ++attempt) {
      if (attempt == kSnapshotAttempts) fail(Setback::kConflict, "The source keeps being truncated or rewritten.");
      session_.execute("ROLLBACK");
    }
    if (session_.is_distributed() && wanted > 0) {
      session_.set_savepoint();
      return {
          .database = address(),
          .scope = scope,
          .shortfall = "Greenplum's segments cannot share a snapshot (--snapshot none reads in parallel without one)"};
    }
    std::string snapshot = wanted > 0 ? first_value(query("SELECT pg_export_snapshot()")) : "";
    session_.set_savepoint();
    return {.database = address(), .scope = scope, .fit = Fit::kExact, .token = std::move(snapshot), .guests = wanted};
  }

  std::string accept(const Invitation& invitation, int /*guest*/) override {
    join_snapshot(invitation.scope, invitation.token, "");
    return "";
  }

  // Partitions can be attached despite our locks, and then only the ranges that start later see them.
  void check_snapshot() override {
    if (!held_.has_descendants) return;
    if (count_tables(lock_relations("")) != held_.tables) {
      fail(Setback::kLost, "A partition was attached to the source during the import.");
    }
  }

  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
            const BatchHandler& handler) override {
    session_.read(sql, fetches, losses, handler);
  }

  std::unique_ptr<PageReader> open_pages(const std::string& table, const std::string& select,
                                         std::span<const Fetch> fetches) override {
    return open_heap(session_, table, select, fetches);
  }

  std::string product() override { return first_value(query("SELECT split_part(version(), ' on ', 1)")); }
  std::unique_ptr<Fence> fence() override { return make_fence(session_); }
  std::unique_ptr<Loading> loading() override { return make_loading(session_, dialect_); }
  void interrupt() noexcept override { session_.interrupt(); }

 private:
  std::vector<Row> join_snapshot(const Scope& scope, const std::string& snapshot, std::string_view last_statement) {
    std::vector<Row> rows = query(fmt::format("{}SET TRANSACTION SNAPSHOT {};{}{}", begin_reading(scope),
                                              session_.literal(snapshot), explain_all(scope), last_statement));
    session_.set_savepoint();
    return rows;
  }

  std::unique_ptr<Connection> companion_in(const std::string& snapshot) const {
    auto companion = std::make_unique<PostgresConnection>(shared_->server);
    std::string exported =
        first_value(companion->join_snapshot(shared_->scope, snapshot, "SELECT pg_export_snapshot()"));
    companion->held_ = held_;
    companion->shared_ = shared_;
    const std::scoped_lock lock(shared_->mutex);
    shared_->exports.push_back(std::move(exported));
    return companion;
  }

  // The columns of lock_relations. A relation is unchanged if its name and file are still those that the catalog gives
  // as of the snapshot.
  enum : uint8_t { kRelation, kIsUnchanged, kHasDescendants, kHoldsRows };

  std::vector<Row> lock_relations(const std::string& before) {
    return query(
        fmt::format("{}{}SELECT DISTINCT l.relation, relfilenode = coalesce(pg_relation_filenode(c.oid), relfilenode)"
                    " AND quote_ident(relname) = (pg_identify_object(c.tableoid, c.oid, 0)).name,"
                    " relhassubclass, relkind IN {} FROM {}",
                    before, held_.explain, kReadableKinds, kLockedRelations));
  }

  static int64_t count_tables(const std::vector<Row>& relations) {
    return std::ranges::count_if(relations, [](const Row& row) { return text_at(row, kHoldsRows) == "t"; });
  }

  // A table that is being altered may stay locked for long, and meanwhile we must hold no other.
  std::vector<Row> begin_and_lock(const std::string& begin) {
    while (true) {
      try {
        return lock_relations(begin);
      } catch (const Setback& setback) {
        if (setback.cause() != Setback::kConflict) throw;
      }
      session_.execute("ROLLBACK");
      pause_for(std::chrono::milliseconds(500), session_.stop());
    }
  }

  // The snapshot comes before the locks, and a table that is truncated, rewritten or swapped in between reads as empty.
  bool lock_unchanged_tables(const std::string& begin) {
    const std::vector<Row> relations = begin_and_lock(begin);
    held_.tables = count_tables(relations);
    held_.has_descendants =
        std::ranges::any_of(relations, [](const Row& row) { return text_at(row, kHasDescendants) == "t"; });
    return std::ranges::all_of(relations, [](const Row& row) { return text_at(row, kIsUnchanged) == "t"; });
  }

  bool take_snapshot(const Scope& scope) {
    if (!scope.needs_log_position) return lock_unchanged_tables(begin_reading(scope));
    Replication replication(session_);
    const auto [name, position] = replication.export_snapshot();
    log_position_ = position.text();
    return lock_unchanged_tables(
        fmt::format("{}SET TRANSACTION SNAPSHOT {};", begin_reading(scope), session_.literal(name)));
  }

  /// What the snapshot covers.
  struct Held {
    std::string explain;
    int64_t tables = 0;
    bool has_descendants = false;
  };

  /// Among the connections of one snapshot.
  struct Shared {
    ConnectOptions server;
    Scope scope;
    std::mutex mutex;
    std::vector<std::string> exports;
  };

  Session session_;
  Dialect dialect_ = kDialect;
  std::shared_ptr<Shared> shared_;
  Held held_;
  std::string log_position_;
};

}  // namespace

std::unique_ptr<Connection> connect(const ConnectOptions& options) {
  return std::make_unique<PostgresConnection>(options);
}

const Driver& driver() {
  static constexpr auto kIdle = std::to_array<IdleParameter>({
      {"allowEncodingChanges"},
      {"charSet", kUnicodeNames},
  });
  static constexpr Driver kDriver{.name = "postgres",
                                  .connect = connect,
                                  .takes_schema = true,
                                  .renames_tables = true,
                                  .deletes_rows = true,
                                  .store = {.place = "current_schema()",
                                            .try_lock = "pg_try_advisory_lock({})::int",
                                            .unlock = "pg_advisory_unlock({})"},
                                  .idle_parameters = kIdle,
                                  .open_log = open_log};
  return kDriver;
}

}  // namespace ladle::db::postgres
