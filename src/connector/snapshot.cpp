#include "connector/snapshot.h"

#include <fmt/format.h>

#include "connector/delegation.h"
#include "connector/drivers.h"
#include "core/log.h"

namespace ladle {
namespace {

db::Invitation invite_tasks(db::Connection& first, const db::Scope& scope, int wanted, bool independent) {
  db::Sharing& host = sharing_of(first);
  if (!independent) return host.invite(scope, wanted);
  first.begin_snapshot(scope, 0);
  return {.database = host.address(), .scope = scope, .guests = wanted};
}

std::string fewer_readers(size_t readers, std::string_view why) {
  return fmt::format("Reading on {}: {}.", readers == 1 ? "one connection" : fmt::format("{} connections", readers),
                     why);
}

}  // namespace

Snapshot::Snapshot(db::Connection& first, const db::Scope& scope, int wanted, const db::ConnectOptions& database,
                   const std::stop_token& stop, const Runner* runner, bool standing)
    : stop_(stop), readers_{&first} {
  if (runner != nullptr) {
    const db::Invitation invitation = invite_tasks(first, scope, wanted, database.independent_readers);
    if (!database.holds_locks) watch_.emplace(scope, readers_);
    readers_.assign(invitation.guests, &first);
    if (!invitation.shortfall.empty()) log::warning(fewer_readers(readers_.size(), invitation.shortfall));
    crew_ = runner->hire({.host = &sharing_of(first), .invitation = invitation, .standing = standing}, stop);
    return;
  }
  companions_ = first.begin_snapshot(scope, database.independent_readers ? 0 : wanted - 1);
  if (database.independent_readers) {
    companions_ = db::open_companions(wanted - 1, [&] {
      auto reader = connect_database(database, stop);
      reader->begin_snapshot(scope, 0);
      return reader;
    });
  }
  for (const auto& companion : companions_.connections) readers_.push_back(companion.get());
  if (!database.holds_locks) watch_.emplace(scope, readers_);
  if (!companions_.shortfall.empty()) log::warning(fewer_readers(readers_.size(), companions_.shortfall));
}

TransferResult Snapshot::transfer(Source& source, Sink& sink, const TransferOptions& options,
                                  Progress* progress) const {
  const std::stop_token given_way = watch_ ? watch_->given_way() : std::stop_token();
  std::stop_source halt;
  const std::stop_callback on_stop(stop_, [&] { halt.request_stop(); });
  const std::stop_callback on_giving_way(given_way, [&] {
    halt.request_stop();
    if (!crew_) source.interrupt();
  });
  try {
    return crew_ ? crew_->transfer(source, sink, options, progress)
                 : ladle::transfer(source, sink, options, halt.get_token(), progress);
  } catch (const Error&) {
    if (!given_way.stop_requested() || stop_.stop_requested()) throw;
    db::fail_as_in_the_way();
  }
}

void note_fewer_readers(size_t readers, std::string_view why) { log::note(fewer_readers(readers, why)); }

}  // namespace ladle
