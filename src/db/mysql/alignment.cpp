#include "db/mysql/alignment.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "core/random_name.h"
#include "core/setback.h"
#include "db/fence.h"
#include "db/mysql/snapshot.h"

namespace ladle::db::mysql {
namespace {

// As long as a login may take.
constexpr auto kTimeToGetReady = std::chrono::seconds(10);

/// The names of one invitation's locks, as SQL.
class LockNames {
 public:
  explicit LockNames(const Invitation& invitation) : token_(invitation.token) {}

  std::string host() const { return fmt::format("'ladle.{}.host'", token_); }
  std::string aligning() const { return fmt::format("'ladle.{}.aligning'", token_); }
  std::string of(std::string_view kind, int round, int guest) const {
    return fmt::format("'ladle.{}.{}.{}.{}'", token_, kind, round, guest);
  }
  /// `call` filled with each guest's lock.
  std::string each(std::string_view call, std::string_view kind, int round, int guests,
                   std::string_view separator = ", ") const {
    std::vector<std::string> calls;
    calls.reserve(guests);
    for (int guest = 0; guest < guests; ++guest) calls.push_back(fill(call, of(kind, round, guest)));
    return join(calls, separator);
  }

 private:
  std::string token_;
};

bool is_so(Session& session, const std::string& condition) { return session.value("SELECT " + condition) == "1"; }

bool is_taken(Session& session, const std::string& lock) {
  return is_so(session, fmt::format("IS_USED_LOCK({}) IS NOT NULL", lock));
}

class Rounds {
 public:
  Rounds(Session& host, const Invitation& invitation, int guests)
      : host_(host), invitation_(invitation), names_(invitation), guests_(guests) {}

  /// The ids of the sessions that wait for this round.
  std::vector<std::string> session_names() const {
    const Row row = host_.query("SELECT " + names_.each("IS_USED_LOCK({})", "ready", round_, guests_)).at(0);
    std::vector<std::string> ids;
    for (const auto& id : row) ids.push_back(id.value_or(""));
    return ids;
  }

  /// Returns once each of the `expected` has taken a new snapshot.
  void start(const std::vector<std::string>& expected) {
    const int round = round_++;
    host_.query("DO " + names_.each("GET_LOCK({}, 0)", "gate", round_, invitation_.guests));
    open_gates(round);
    const bool in_time = is_so(host_, names_.each("GET_LOCK({}, 1)", "ready", round, guests_, " AND "));
    host_.query("DO " + names_.each("RELEASE_LOCK({})", "ready", round, guests_));
    if (!in_time || session_names() != expected)
      fail(ErrorKind::kTransient, "a task did not take its snapshot in time");
  }

  void end() {
    host_.query(fmt::format("DO RELEASE_LOCK({})", names_.aligning()));
    open_gates(round_);
  }

 private:
  void open_gates(int round) {
    host_.query("DO " + names_.each("RELEASE_LOCK({})", "gate", round, invitation_.guests));
  }

  Session& host_;
  const Invitation& invitation_;
  LockNames names_;
  int guests_;
  int round_ = 0;
};

// Whatever starts between two sessions that see the same rows sees them too.
std::string start_between_probes(Session& host, const Scope& scope, const std::function<void()>& start) {
  try {
    Session before(host.same_server());
    Session after(host.same_server());
    // A schema change that waits for the host would make it wait in turn, for ever.
    before.query("SET lock_wait_timeout = 1");
    return begin_snapshots(std::array{&before, &after}, scope.tables, start);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    return fmt::format("no snapshot could be shared ({})", error.what());
  }
}

}  // namespace

Invitation invite_guests(Session& host, const Scope& scope, int wanted) {
  Invitation invitation{
      .database = host.same_server(), .scope = scope, .fit = Fit::kAligned, .token = random_name(), .guests = wanted};
  const LockNames names(invitation);
  host.query(fmt::format("DO GET_LOCK({}, 0), {}, GET_LOCK({}, 0)", names.aligning(),
                         names.each("GET_LOCK({}, 0)", "gate", 0, wanted), names.host()));
  // An older server keeps only a session's latest lock.
  if (wanted > 1 && !is_taken(host, names.aligning())) {
    invitation.guests = 1;
    invitation.shortfall = "to share a snapshot, tasks need MySQL 5.7 or later";
  }
  return invitation;
}

Alignment align_guests(Session& host, const Invitation& invitation, int guests) {
  Rounds rounds(host, invitation, guests);
  Alignment alignment;
  const auto all_ready = [&] {
    alignment.session_names = rounds.session_names();
    return !std::ranges::contains(alignment.session_names, "");
  };
  if (guests > 1) {
    alignment.shortfall =
        poll(kTimeToGetReady, host.same_server().stop, all_ready)
            ? start_between_probes(host, invitation.scope, [&] { rounds.start(alignment.session_names); })
            : "not every task could connect to MySQL";
  }
  rounds.end();
  return alignment;
}

std::string join_as_guest(Session& session, const Invitation& invitation, int guest) {
  const LockNames names(invitation);
  // A replica may lag behind the rows that the job was planned on.
  if (!is_taken(session, names.host())) {
    fail(ErrorKind::kUsage,
         "A task did not find the job's session in MySQL. Does '{}' lead to the same server from every node?",
         invitation.database.url.hosts.at(0).name);
  }
  session.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  // One that takes part in no round keeps this snapshot.
  start_snapshot(session);
  if (is_taken(session, names.aligning()) &&
      is_so(session, fmt::format("GET_LOCK({}, 0)", names.of("ready", 0, guest)))) {
    for (int round = 0;; ++round) {
      const std::string gate = names.of("gate", round, guest);
      while (!is_so(session, fmt::format("GET_LOCK({}, 1)", gate))) throw_if_stopped(session.same_server().stop);
      if (!is_taken(session, names.aligning())) break;
      start_snapshot(session);
      session.query(fmt::format("DO GET_LOCK({}, 0), RELEASE_LOCK({}), RELEASE_LOCK({})",
                                names.of("ready", round + 1, guest), names.of("ready", round, guest), gate));
    }
  }
  if (!hold_tables(session, invitation.scope.tables))
    fail(Setback::kConflict, "A task could not join the snapshot: {}.", session.last_error());
  return session.value("SELECT CONNECTION_ID()");
}

}  // namespace ladle::db::mysql
