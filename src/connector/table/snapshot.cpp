#include "connector/table/snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/log.h"
#include "db/drivers/drivers.h"

namespace ladle {
namespace {

HostedSnapshot invite_tasks(db::Connection& first, const db::Scope& scope, int wanted, bool independent) {
  auto& host = dynamic_cast<db::Sharing&>(first);
  if (!independent) return {.host = &host, .invitation = host.invite(scope, wanted)};
  first.begin_snapshot(scope, 0);
  return {.host = &host, .invitation = {.database = host.address(), .scope = scope, .guests = wanted}};
}

db::Companions open_readers(db::Connection& first, const db::Scope& scope, int wanted,
                            const db::ConnectOptions& database, const std::stop_token& stop) {
  if (!database.independent_readers) return first.begin_snapshot(scope, wanted);
  first.begin_snapshot(scope, 0);
  return db::open_companions(wanted, [&] {
    auto reader = db::connect_database(database, stop);
    reader->begin_snapshot(scope, 0);
    return reader;
  });
}

std::string fewer_readers(size_t readers, std::string_view why) {
  return fmt::format("Reading on {}: {}.", readers == 1 ? "one connection" : fmt::format("{} connections", readers),
                     why);
}

}  // namespace

Snapshot::Snapshot(db::Connection& first, const db::Scope& scope, int wanted, const db::ConnectOptions& database,
                   const std::stop_token& stop, bool is_remote)
    : scope_(scope), watched_{&first} {
  std::string shortfall;
  if (is_remote) {
    hosted_ = invite_tasks(first, scope, wanted, database.independent_readers);
    readers_.assign(hosted_->invitation.guests, &first);
    shortfall = hosted_->invitation.shortfall;
  } else {
    db::Companions opened = open_readers(first, scope, wanted - 1, database, stop);
    companions_ = std::move(opened.connections);
    for (const auto& companion : companions_) watched_.push_back(companion.get());
    readers_ = watched_;
    shortfall = opened.shortfall;
  }
  log_position_ = first.log_position();
  if (!database.holds_locks) watch_.emplace(scope_, watched_, given_way_);
  if (!shortfall.empty()) log::warning(fewer_readers(readers_.size(), shortfall));
}

db::Connection* Snapshot::replace(db::Connection& lost) {
  std::unique_ptr<db::Connection> fresh = given_way_.stop_requested() ? nullptr : lost.rejoin();
  if (!fresh) return nullptr;
  const std::scoped_lock lock(mutex_);
  std::ranges::replace(watched_, &lost, fresh.get());
  if (watch_) watch_.emplace(scope_, watched_, given_way_);
  return companions_.emplace_back(std::move(fresh)).get();
}

void note_fewer_readers(size_t readers, std::string_view why) { log::note(fewer_readers(readers, why)); }

}  // namespace ladle
