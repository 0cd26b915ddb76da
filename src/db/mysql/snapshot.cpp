#include "db/mysql/snapshot.h"

#include <mysqld_error.h>

#include <algorithm>
#include <chrono>

namespace ladle::db::mysql {
namespace {

using Sessions = std::span<Session* const>;
using StartOthers = std::function<void()>;

// Under thousands of commits a second, a few attempts in a hundred fall between two of them.
constexpr auto kTimeForAttempts = std::chrono::seconds(2);
constexpr int kLockWaitSeconds = 1;

void start_all(Sessions sessions, const StartOthers& start_others) {
  start_snapshot(*sessions.front());
  if (start_others) start_others();
  for (Session* session : sessions.subspan(1)) start_snapshot(*session);
}

std::string variable(Session& session, std::string_view name) {
  return text_at(session.query(fmt::format("SELECT @@global.{}", name)).at(0), 0);
}

// A commit owns its GTID from before it is visible until it is listed as executed, so the order of these reads matters.
bool start_between_gtids(Sessions sessions, const StartOthers& start_others) {
  const std::string executed = variable(*sessions.front(), "gtid_executed");
  start_all(sessions, start_others);
  return variable(*sessions.front(), "gtid_owned").empty() && variable(*sessions.front(), "gtid_executed") == executed;
}

bool start_at_one_binlog_position(Sessions sessions, const StartOthers& start_others) {
  start_all(sessions, start_others);
  const auto position = [](Session* session) { return session->query("SHOW STATUS LIKE 'binlog_snapshot_%'"); };
  const std::vector<Row> first = position(sessions.front());
  return !first.empty() && std::ranges::all_of(sessions.subspan(1), [&](Session* s) { return position(s) == first; });
}

bool start_without_locks(Sessions sessions, const StartOthers& start_others) {
  Session& first = *sessions.front();
  if (first.is_mariadb() ? variable(first, "log_bin") != "1" : variable(first, "gtid_mode") != "ON") return false;
  const auto deadline = std::chrono::steady_clock::now() + kTimeForAttempts;
  while (std::chrono::steady_clock::now() < deadline) {
    if ((first.is_mariadb() ? start_at_one_binlog_position : start_between_gtids)(sessions, start_others)) return true;
  }
  return false;
}

std::string start_under_lock(Sessions sessions, std::span<const std::string> tables, const StartOthers& start_others) {
  try {
    // Starting a transaction releases a session's table locks, so another holds them until it is closed.
    Session holder(sessions.front()->same_server());
    holder.query(fmt::format("SET lock_wait_timeout = {}", kLockWaitSeconds));
    // However long other machines take, and even if this process is suspended.
    if (start_others) holder.query(fmt::format("SET wait_timeout = {}", kLockWaitSeconds));
    const unsigned refusal = holder.attempt(fmt::format("LOCK TABLES {} READ", join(tables, " READ, ")));
    // Overlapping writers can starve LOCK TABLES. FLUSH makes them queue instead, and needs the RELOAD privilege.
    if (refusal == 0 || (refusal == ER_LOCK_WAIT_TIMEOUT &&
                         holder.attempt(fmt::format("FLUSH TABLES {} WITH READ LOCK", join(tables, ", "))) == 0)) {
      start_all(sessions, start_others);
      // The lock has lasted if its session has.
      holder.query("DO 0");
      return "";
    }
    if (refusal == ER_LOCK_WAIT_TIMEOUT)
      return "writers kept the table too busy for several connections to share a snapshot";
    return fmt::format("to share a snapshot, connections need the LOCK TABLES privilege or a server with {}",
                       holder.is_mariadb() ? "log_bin" : "gtid_mode=ON");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    return fmt::format("no snapshot could be shared ({})", error.what());
  }
}

std::string touch(const std::string& table) { return fmt::format("DO (SELECT 1 FROM {} LIMIT 0)", table); }

}  // namespace

void start_snapshot(Session& session) { session.query("START TRANSACTION WITH CONSISTENT SNAPSHOT"); }

bool hold_tables(Session& session, std::span<const std::string> tables) {
  // A schema change that waits for the first session would make the others wait in turn, for ever.
  session.query(fmt::format("SET lock_wait_timeout = {}", kLockWaitSeconds));
  return std::ranges::all_of(tables, [&](const std::string& table) { return session.attempt(touch(table)) == 0; });
}

std::string begin_snapshots(Sessions sessions, std::span<const std::string> tables, const StartOthers& start_others) {
  for (Session* session : sessions) session->query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  const bool alone = sessions.size() == 1;
  std::string shortfall =
      alone || start_without_locks(sessions, start_others) ? "" : start_under_lock(sessions, tables, start_others);
  if (alone || !shortfall.empty()) {
    sessions = sessions.first(1);
    start_snapshot(*sessions.front());
  }
  for (const std::string& table : tables) sessions.front()->query(touch(table));
  for (Session* other : sessions.subspan(1)) {
    if (!hold_tables(*other, tables)) return fmt::format("no more could join the snapshot ({})", other->last_error());
  }
  return shortfall;
}

}  // namespace ladle::db::mysql
