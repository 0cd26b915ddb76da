#include "db/postgres/fence.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "db/postgres/sequences.h"

namespace ladle::db::postgres {
namespace {

constexpr std::string_view kThisDatabase = "(SELECT oid FROM pg_database WHERE datname = current_database())";
// The columns of a row that describes an open transaction.
enum : uint8_t { kName, kProcess, kHeadStart };

class PostgresFence final : public Fence {
 public:
  explicit PostgresFence(Session& session) : session_(session) {
    const Row server = session_.row("SELECT pg_is_in_recovery(), current_setting('server_version_num')::int >= 100000");
    is_standby_ = text_at(server, 0) == "t";
    has_version_10_ = text_at(server, 1) == "t";
  }

  Clock read_clock(bool for_instants) override {
    // A column without a zone is most often written in the session's zone or the server's.
    const Row clock = session_.row(
        for_instants
            ? "SELECT now()"
            : "SELECT now(), localtimestamp, now() AT TIME ZONE 'UTC', (SELECT min(later) FROM (SELECT now() AT"
              " TIME ZONE zone AS here, (now() + '1h') AT TIME ZONE zone - '1h'::interval AS later FROM"
              " pg_settings, unnest(ARRAY[setting, reset_val]) zone WHERE name = 'TimeZone') t WHERE later < here)");
    instant_ = text_at(clock, 0);
    if (for_instants) return {.now = instant_, .is_writers = !is_standby_};
    return {.now = text_at(clock, 1), .put_back_to = clock.at(3), .utc = clock.at(2), .is_writers = !is_standby_};
  }

  Counter read_counter(const FenceRequest& request) override {
    const std::vector<Sequence> sequences =
        read_sequences(session_, sequences_of(relations_of(request.rows), session_.literal(request.column)));
    Counter counter{.exists = !sequences.empty()};
    for (const Sequence& sequence : sequences) {
      if (!sequence.increment) counter.is_hidden = true;
      if (sequence.last) counter.last = std::min(counter.last.value_or(*sequence.last), *sequence.last);
      if (sequence.increment.value_or(1) != 1)
        counter.disorder = "its sequence's INCREMENT leaves the ids between to the writers";
      // A session keeps the ids of its cache for as long as it lives.
      if (sequence.cache.value_or(1) > 1 && may_have_writers())
        counter.disorder = "its sequence's CACHE gives each session ids of its own";
    }
    return counter;
  }

  Clearance wait(const FenceRequest& request) override {
    if (is_standby_) return wait_on_standby(request);
    const std::string& relations = relations_of(request.rows);
    Clearance clearance{.blind_spot = is_written_elsewhere(relations) ? "the rows are written on another server" : ""};
    const std::string sql = request.is_time ? older_transactions() : writers_of(relations);
    std::vector<Row> open = session_.query(sql);
    const auto all_ended = [&] {
      if (open.empty()) return true;
      const std::vector<std::string> still = first_column(session_.query(sql));
      std::erase_if(open, [&](const Row& row) { return !std::ranges::contains(still, text_at(row, kName)); });
      return open.empty();
    };
    if (!poll(request.patience, session_.stop(), all_ended)) describe(open, request, clearance);
    return clearance;
  }

 private:
  bool may_have_writers() {
    const std::string others = fmt::format(
        "SELECT FROM pg_stat_activity WHERE datid = {} AND usesysid IS NOT NULL AND pid <> pg_backend_pid()"
        " AND application_name <> '{}' LIMIT 1",
        kThisDatabase, kReaderName);
    return is_standby_ || !session_.query(others).empty();
  }

  // As a list of oids. Planning a statement locks all that it will read, through views and partitions too.
  const std::string& relations_of(const RowSet& rows) {
    std::string& relations = relations_[rows.where("")];
    if (!relations.empty()) return relations;
    const Row locked = session_.row(
        fmt::format("BEGIN; EXPLAIN {}; SELECT coalesce(string_agg(relation::text, ','), '0') FROM pg_locks"
                    " WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384",
                    rows.where("")));
    session_.query("ROLLBACK");
    return relations = text_at(locked, 0);
  }

  bool is_written_elsewhere(const std::string& relations) {
    std::string sql = fmt::format("SELECT FROM pg_class WHERE oid IN ({}) AND relkind = 'f'", relations);
    if (has_version_10_)
      sql += fmt::format(" UNION ALL SELECT FROM pg_subscription_rel WHERE srrelid IN ({})", relations);
    return !session_.query(sql).empty();
  }

  // Taking an id locks its sequence until the transaction ends. A table with no sequence of its own may share any.
  std::string writers_of(const std::string& relations) const {
    return fmt::format(
        "WITH own AS ({1}) SELECT DISTINCT virtualtransaction, pid, NULL::bigint FROM pg_locks WHERE database = {2}"
        " AND ((mode = 'RowExclusiveLock' AND relation IN ({0})) OR (mode = '{3}' AND"
        " (relation IN (SELECT oid FROM own) OR (NOT EXISTS (SELECT FROM own)"
        " AND (SELECT relkind FROM pg_class WHERE oid = relation) = 'S'))))",
        relations, sequences_of(relations), kThisDatabase, has_version_10_ ? "RowExclusiveLock" : "AccessShareLock");
  }

  // now() is the start of a transaction, so one that has written nothing yet counts too. Autovacuum has no user, and a
  // prepared transaction no process. Another role's start is hidden, and is then only known to follow the server's.
  std::string older_transactions() {
    return fmt::format(
        "SELECT DISTINCT virtualtransaction, l.pid, CASE WHEN l.pid IS NOT NULL THEN ceil(1e6 * extract(epoch FROM"
        " {0}::timestamptz - coalesce(xact_start, pg_postmaster_start_time())))::bigint END"
        " FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid WHERE (l.pid IS NULL AND l.database = {1})"
        " OR (l.pid <> pg_backend_pid() AND datid = {1} AND usesysid IS NOT NULL AND application_name <> '{2}'"
        " AND (xact_start IS NULL OR xact_start <= {0}::timestamptz))",
        session_.literal(instant_), kThisDatabase, kReaderName);
  }

  static void describe(const std::vector<Row>& open, const FenceRequest& request, Clearance& clearance) {
    const std::optional<std::string>& process = open.front().at(kProcess);
    clearance.doubt = process ? fmt::format("the transaction of process {}", *process) : "a prepared transaction";
    clearance.open = first_column(open);
    clearance.earlier_ended = std::ranges::find_first_of(clearance.open, request.earlier) == clearance.open.end();
    int64_t head_start = 0;
    for (const Row& row : open) {
      const auto own = parse_integer<int64_t>(text_at(row, kHeadStart));
      if (!own) return;
      head_start = std::max(head_start, *own);
    }
    clearance.head_start = head_start;
  }

  // A standby knows which of the primary's transactions had written something before the last commit that it replayed.
  Clearance wait_on_standby(const FenceRequest& request) {
    const auto end_of_snapshot = [&](std::string_view end) {
      return std::stoll(text_at(session_.row(fmt::format("SELECT txid_snapshot_{}(txid_current_snapshot())", end)), 0));
    };
    const int64_t next = end_of_snapshot("xmax");
    int64_t oldest = 0;
    Clearance clearance{.blind_spot = "a standby does not see all of the primary's transactions"};
    if (poll(request.patience, session_.stop(), [&] { return (oldest = end_of_snapshot("xmin")) >= next; }))
      return clearance;
    clearance.doubt = fmt::format("transaction {} of the primary", oldest);
    clearance.open = {std::to_string(next)};
    clearance.earlier_ended =
        request.earlier.size() == 1 && parse_integer<int64_t>(request.earlier.front()).value_or(INT64_MAX) <= oldest;
    return clearance;
  }

  Session& session_;
  bool is_standby_ = false;
  bool has_version_10_ = false;
  std::string instant_;
  std::map<std::string, std::string> relations_;
};

}  // namespace

std::unique_ptr<Fence> make_fence(Session& session) { return std::make_unique<PostgresFence>(session); }

}  // namespace ladle::db::postgres
