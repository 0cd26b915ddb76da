#include "db/mysql/fence.h"

#include <algorithm>
#include <map>

#include "db/mysql/snapshot.h"

namespace ladle::db::mysql {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

// Rows in flight are nearly always among the highest, which are compared one by one. The rest are only counted.
constexpr size_t kValuesCompared = 20'000;

constexpr milliseconds kShortPatience(200);

milliseconds until(steady_clock::time_point deadline) {
  return std::chrono::duration_cast<milliseconds>(deadline - steady_clock::now());
}

class MySqlFence final : public Fence {
 public:
  MySqlFence(Connection& connection, Session& session)
      : connection_(connection), session_(session), stop_(session.same_server().stop) {
    const Row server = connection_.query("SELECT @@read_only, @@event_scheduler, @@auto_increment_increment").at(0);
    is_replica_ = (text_at(server, 0) != "0" && text_at(server, 0) != "OFF") || is_written_from_outside(session);
    // The scheduler's thread counts as running, and so does ours.
    idle_threads_ = text_at(server, 1) == "ON" ? 2 : 1;
    shares_ids_ = text_at(server, 2) != "1";
  }

  Clock read_clock(bool for_instants) override {
    // A TIMESTAMP that is given NOW() in a repeated hour gets the instant of the hour's first pass.
    const int since = for_instants ? -3600 : 0;
    const Row clock =
        connection_
            .query(fmt::format(
                "SELECT {0}, UTC_TIMESTAMP(6), {0} + INTERVAL TIMESTAMPDIFF(SECOND,"
                " FROM_UNIXTIME(UNIX_TIMESTAMP() + {1}), FROM_UNIXTIME(UNIX_TIMESTAMP() + 3600)) - {2} SECOND",
                for_instants ? "UTC_TIMESTAMP(6)" : "NOW(6)", since, 3600 - since))
            .at(0);
    return {.now = text_at(clock, 0),
            .put_back_to = clock.at(2),
            .utc = for_instants ? std::nullopt : clock.at(1),
            .is_writers = !is_replica_};
  }

  Counter read_counter(const FenceRequest& request) override {
    for (const std::string& table : request.tables) {
      if (!session_.may_read(table) ||
          connection_
              .query(fmt::format("SHOW COLUMNS FROM {} WHERE Extra LIKE '%auto_increment%' AND Field = {}", table,
                                 session_.literal(request.column)))
              .empty())
        continue;
      return {.exists = true, .last = last_id_of(table)};
    }
    return {};
  }

  Clearance wait(const FenceRequest& request) override {
    if (is_replica_) return {.blind_spot = "a replica does not see the source's transactions"};
    Clearance clearance;
    if (shares_ids_ && !request.is_time) clearance.blind_spot = "auto_increment_increment leaves ids to other servers";
    const auto deadline = steady_clock::now() + request.patience;
    const TableLock lock = lock_each(request.tables, request.looks_back ? steady_clock::now() : deadline);
    if (lock == TableLock::kGranted) return clearance;

    // A statement has its time, and perhaps an id, from when it starts. Only once it has ended are its rows sure to
    // show.
    const milliseconds patience = request.looks_back ? kShortPatience : std::max(until(deadline), kShortPatience);
    if (!poll(patience, stop_, [&] { return status("Threads_running") <= idle_threads_; })) {
      clearance.blind_spot = lock == TableLock::kBusy
                                 ? "writers never all left the table at once"
                                 : "the server is busy and the user lacks the LOCK TABLES privilege";
      if (!request.is_time && status("Innodb_row_lock_current_waits") > 0) {
        clearance.doubt = "a statement that waits for a row lock";
        return clearance;
      }
    }
    wait_for_written_rows(request, until(deadline), clearance);
    return clearance;
  }

 private:
  int64_t status(std::string_view name) {
    const std::vector<Row> found = connection_.query(fmt::format("SHOW GLOBAL STATUS LIKE '{}'", name));
    return found.empty() ? INT64_MAX : parse_integer<int64_t>(text_at(found.front(), 1)).value_or(INT64_MAX);
  }

  // The catalog's figure may be a day old. A login with grants on columns alone is not shown the definition.
  std::optional<Int128> last_id_of(const std::string& table) {
    constexpr std::string_view kNext = " AUTO_INCREMENT=";
    if (!session_.accepts("SELECT * FROM " + table)) return std::nullopt;
    const std::string definition = text_at(connection_.query("SHOW CREATE TABLE " + table).at(0), 1);
    const size_t options = definition.find("\n) ENGINE=");
    if (options == std::string::npos) return std::nullopt;
    const size_t next = definition.find(kNext, options);
    if (next == std::string::npos) return 0;
    const std::string digits = definition.substr(next + kNext.size());
    return parse_integer<Int128>(digits.substr(0, digits.find(' '))).transform([](Int128 id) { return id - 1; });
  }

  // A table's lock is granted once no open transaction has written to it.
  TableLock lock_each(std::span<const std::string> tables, steady_clock::time_point deadline) {
    TableLock lock = TableLock::kDenied;
    for (const std::string& table : tables) {
      poll(until(deadline), stop_, [&] { return (lock = lock_briefly(session_, table)) != TableLock::kBusy; });
      if (lock != TableLock::kGranted) break;
    }
    return lock;
  }

  // A row is in flight if a dirty read sees it and a later clean one does not. Unlike a locking read, that can never
  // make one of the application's transactions wait or deadlock.
  void wait_for_written_rows(const FenceRequest& request, milliseconds patience, Clearance& clearance) {
    const auto read = [&](std::string_view isolation, const std::string& sql) {
      connection_.query(fmt::format("SET TRANSACTION ISOLATION LEVEL READ {}", isolation));
      return connection_.query(sql);
    };
    const auto count = [](const Row& row) { return std::stoll(text_at(row, row.size() - 1)); };
    // Rounded down, so that no value hides below its printed form.
    const std::string value = request.is_time ? request.value : fmt::format("FLOOR({})", request.value);
    const auto histogram = [&](const std::string& range) {
      return request.rows.selecting(fmt::format("{} AS ladle_value, COUNT(*)", value)).where(range) +
             fmt::format(" GROUP BY {0} ORDER BY {0} DESC", request.value);
    };
    const auto literal = [&](const Row& row) {
      return connection_.literal(text_at(row, 0), {.kind = request.is_time ? Kind::kTimestamp : Kind::kInt64});
    };

    std::vector<Row> suspects =
        read("UNCOMMITTED", fmt::format("{} LIMIT {}", histogram(request.range), kValuesCompared));
    std::string older;
    if (suspects.size() == kValuesCompared) {
      older = request.rows.selecting("COUNT(*)")
                  .where(both(request.range, fmt::format("{} < {}", request.value, literal(suspects.back()))));
    }
    bool first = true;
    const auto all_landed = [&] {
      if (!older.empty()) {
        const int64_t written = count(read("UNCOMMITTED", older).at(0));
        if (written <= count(read("COMMITTED", older).at(0))) older.clear();
      }
      if (suspects.empty()) return older.empty();
      const std::string sql =
          histogram(both(request.range, fmt::format("{} >= {}", request.value, literal(suspects.back()))));
      std::map<std::string, int64_t> in_flight;
      for (const Row& row : std::exchange(first, false) ? suspects : read("UNCOMMITTED", sql))
        in_flight[text_at(row, 0)] += count(row);
      for (const Row& row : read("COMMITTED", sql)) in_flight[text_at(row, 0)] -= count(row);
      std::erase_if(suspects, [&](const Row& row) { return in_flight[text_at(row, 0)] <= 0; });
      return suspects.empty() && older.empty();
    };
    if (poll(patience, stop_, all_landed)) return;
    clearance.doubt = "a transaction that has written to the source";
    if (older.empty()) clearance.lowest = suspects.back().at(0);
  }

  Connection& connection_;
  Session& session_;
  std::stop_token stop_;
  bool is_replica_ = false;
  bool shares_ids_ = false;
  int64_t idle_threads_ = 1;
};

}  // namespace

std::unique_ptr<Fence> make_fence(Connection& connection, Session& session) {
  return std::make_unique<MySqlFence>(connection, session);
}

}  // namespace ladle::db::mysql
