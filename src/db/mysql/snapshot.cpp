#include "db/mysql/snapshot.h"

#include <mysqld_error.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/setback.h"

namespace ladle::db::mysql {
namespace {

using Sessions = std::span<Session* const>;
using StartOthers = std::function<void()>;

// Under thousands of commits a second, a few attempts in a hundred fall between two of them.
constexpr auto kTimeForAttempts = std::chrono::seconds(2);
constexpr auto kBetweenLulls = std::chrono::milliseconds(20);
constexpr int kLockWaitSeconds = 1;
constexpr const char* kRepeatableRead = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ";

void start_all(Sessions sessions, const StartOthers& start_others) {
  start_snapshot(*sessions.front());
  if (start_others) start_others();
  for (Session* session : sessions.subspan(1)) start_snapshot(*session);
}

// A commit owns its GTID from before it is visible until it is listed as executed, so the order of these reads matters.
bool start_between_gtids(Sessions sessions, const StartOthers& start_others) {
  const std::string executed = sessions.front()->variable("gtid_executed");
  start_all(sessions, start_others);
  return sessions.front()->variable("gtid_owned").empty() && sessions.front()->variable("gtid_executed") == executed;
}

bool start_at_one_binlog_position(Sessions sessions, const StartOthers& start_others) {
  start_all(sessions, start_others);
  const auto position = [](Session* session) { return session->query("SHOW STATUS LIKE 'binlog_snapshot_%'"); };
  const std::vector<Row> first = position(sessions.front());
  return !first.empty() && std::ranges::all_of(sessions.subspan(1), [&](Session* s) { return position(s) == first; });
}

bool start_without_locks(Sessions sessions, const StartOthers& start_others) {
  Session& first = *sessions.front();
  // Without a binary log, MySQL gives its own transactions no GTIDs, whatever its gtid_mode.
  if (first.variable("log_bin") != "1" || (!first.is_mariadb() && first.variable("gtid_mode") != "ON")) return false;
  const auto deadline = std::chrono::steady_clock::now() + kTimeForAttempts;
  while (std::chrono::steady_clock::now() < deadline) {
    if ((first.is_mariadb() ? start_at_one_binlog_position : start_between_gtids)(sessions, start_others)) return true;
  }
  return false;
}

// The rows that the whole server has written. MySQL's handler calls would count those of its temporary tables too.
std::vector<Row> rows_written(Session& session) {
  return session.query(fmt::format("SHOW GLOBAL STATUS WHERE Variable_name IN ({})",
                                   session.is_mariadb()
                                       ? "'Handler_write', 'Handler_update', 'Handler_delete'"
                                       : "'Innodb_rows_inserted', 'Innodb_rows_updated', 'Innodb_rows_deleted'"));
}

// Each table is seen without an open writer, and no row is written from before that until the snapshots have begun.
TableLock start_in_a_lull(Session& holder, std::span<const std::string> tables, const std::function<void()>& start) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeForAttempts;
  while (std::chrono::steady_clock::now() < deadline) {
    const std::vector<Row> before = rows_written(holder);
    for (const std::string& table : tables) {
      if (const TableLock lock = lock_briefly(holder, table); lock != TableLock::kGranted) return lock;
    }
    start();
    if (!before.empty() && rows_written(holder) == before) return TableLock::kGranted;
    std::this_thread::sleep_for(kBetweenLulls);
  }
  return TableLock::kBusy;
}

std::string start_under_lock(Sessions sessions, std::span<const std::string> tables, const StartOthers& start_others) {
  try {
    // Starting a transaction releases a session's table locks, so another holds them.
    Session holder(sessions.front()->same_server());
    const auto start = [&] { start_all(sessions, start_others); };
    switch (tables.size() == 1 ? lock_briefly(holder, tables.front(), start) : start_in_a_lull(holder, tables, start)) {
      case TableLock::kGranted: return "";
      case TableLock::kBusy: return "writers kept the source too busy for several connections to share a snapshot";
      case TableLock::kDenied: break;
    }
    return fmt::format(
        "to share a snapshot, connections need the LOCK TABLES privilege or a server with {} (--snapshot none reads in "
        "parallel without one)",
        holder.is_mariadb() ? "log_bin" : "log_bin and gtid_mode=ON");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    return fmt::format("no snapshot could be shared ({})", error.what());
  }
}

// Returns the first table that it could not open.
const std::string* first_refusal(Session& session, std::span<const std::string> tables) {
  session.query(fmt::format("SET lock_wait_timeout = {}", kLockWaitSeconds));
  const auto refused = std::ranges::find_if(
      tables, [&](const std::string& table) { return session.attempt("DO " + touch(table)) != 0; });
  return refused == tables.end() ? nullptr : &*refused;
}

// Returns why they could not.
std::string start_together(Sessions sessions, std::span<const std::string> tables, const StartOthers& start_others) {
  if (is_written_from_outside(*sessions.front()))
    return "this server only reads another's storage, so its connections cannot share a snapshot";
  return start_without_locks(sessions, start_others) ? "" : start_under_lock(sessions, tables, start_others);
}

// Returns why only the first may be used.
std::string hold_in_all(Sessions sessions, std::span<const std::string> tables) {
  const std::string* refused = first_refusal(*sessions.front(), tables);
  sessions.front()->query("SET lock_wait_timeout = DEFAULT");
  if (refused != nullptr) {
    // A change to this table may take long, and the other tables must not stay locked while we wait for it.
    sessions.front()->query("ROLLBACK");
    sessions.front()->query("DO " + touch(*refused));
    fail(Setback::kConflict, "The table {} was being altered as the reading began.", *refused);
  }
  for (Session* other : sessions.subspan(1)) {
    if (!hold_tables(*other, tables)) return fmt::format("no more could join the snapshot ({})", other->last_error());
  }
  return "";
}

}  // namespace

std::string touch(const std::string& table) { return fmt::format("(SELECT 1 FROM {} LIMIT 0)", table); }

TableLock lock_briefly(Session& holder, const std::string& table, const std::function<void()>& meanwhile) {
  holder.query(fmt::format("SET lock_wait_timeout = {0}, wait_timeout = {0}", kLockWaitSeconds));
  unsigned refusal = holder.attempt(fmt::format("LOCK TABLES {} READ", table));
  // TiDB takes the statement with a warning, and locks nothing.
  if (refusal == 0 && holder.has_warnings() && holder.version().contains("TiDB")) refusal = ER_NOT_SUPPORTED_YET;
  if (refusal == 0 && meanwhile) meanwhile();
  // The lock has lasted if its session has.
  holder.query("UNLOCK TABLES");
  holder.query(fmt::format("SET lock_wait_timeout = DEFAULT, wait_timeout = {}", kLongestTimeout));
  if (refusal == 0) return TableLock::kGranted;
  return refusal == ER_LOCK_WAIT_TIMEOUT || refusal == ER_LOCK_DEADLOCK ? TableLock::kBusy : TableLock::kDenied;
}

bool is_written_from_outside(Session& session) { return session.variable("innodb_read_only") == "1"; }

void start_snapshot(Session& session) { session.query("START TRANSACTION WITH CONSISTENT SNAPSHOT"); }

bool hold_tables(Session& session, std::span<const std::string> tables) {
  // A schema change that waits for the first session would make the others wait in turn, for ever.
  return first_refusal(session, tables) == nullptr;
}

std::string begin_snapshots(Sessions sessions, std::span<const std::string> tables, const StartOthers& start_others) {
  for (Session* session : sessions) session->query(kRepeatableRead);
  const std::string shortfall = sessions.size() == 1 ? "" : start_together(sessions, tables, start_others);
  if (sessions.size() == 1 || !shortfall.empty()) {
    sessions = sessions.first(1);
    start_snapshot(*sessions.front());
  }
  return hold_in_all(sessions, tables) + shortfall;
}

std::string begin_snapshots_at_position(Sessions sessions, std::span<const std::string> tables,
                                        const std::function<void()>& note_position) {
  for (Session* session : sessions) session->query(kRepeatableRead);
  if (const std::string shortfall = start_together(sessions, tables, note_position); !shortfall.empty())
    fail(ErrorKind::kTransient, "The copy found no exact position in the binary log: {}.", shortfall);
  return hold_in_all(sessions, tables);
}

}  // namespace ladle::db::mysql
