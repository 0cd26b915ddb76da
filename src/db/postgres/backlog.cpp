#include "db/postgres/backlog.h"

#include <algorithm>

#include "core/log.h"
#include "core/random_name.h"
#include "db/postgres/pgoutput.h"

namespace ladle::db::postgres {
namespace {

constexpr int kLanes = 2;
constexpr uint64_t kSmallestBacklog = uint64_t{4} << 20;
// The server keeps a range's messages in a temporary file until it has them all.
constexpr uint64_t kLargestRange = uint64_t{256} << 20;
// Each range is decoded from the start of the oldest transaction that was open.
constexpr uint64_t kMostRereadBytes = 4 * kLargestRange;
constexpr size_t kCopyHeaderBytes = 19;

}  // namespace

std::unique_ptr<Backlog> Backlog::open(const ConnectOptions& options, const std::string& name, uint64_t from,
                                       uint64_t to) {
  if (to < from + kSmallestBacklog) return nullptr;
  std::unique_ptr<Backlog> backlog(new Backlog(name, from, to));
  backlog->range_bytes_ = std::min(((to - from) / kLanes) + 1, kLargestRange);
  try {
    for (int lane = 0; lane < kLanes; ++lane) backlog->add_lane(options);
  } catch (const Error& error) {
    // There may be no free slot or connection, and a stream needs neither.
    log::debug(error.what());
  }
  return backlog;
}

void Backlog::add_lane(const ConnectOptions& options) {
  auto lane = std::make_unique<Lane>(options);
  // A range that ended beyond what is flushed would be cut short.
  to_ = std::min(to_, lsn_of(text_at(lane->session.row("IDENTIFY_SYSTEM"), 2)));
  lane->slot = "ladle_range_" + random_name();
  lane->session.query(fmt::format("SELECT pg_copy_logical_replication_slot('{}', '{}', true)", name_, lane->slot));
  ask_for_range(std::move(lane));
}

void Backlog::ask_for_range(std::unique_ptr<Lane> lane) {
  lane->answer.reset();
  if (from_ >= to_) return;
  const std::string restart =
      fmt::format("SELECT restart_lsn FROM pg_replication_slots WHERE slot_name = '{}'", lane->slot);
  if (lsn_of(first_value(lane->session.query(restart))) + kMostRereadBytes < from_) {
    to_ = from_;
    return;
  }
  lane->range_end = std::min(from_ + range_bytes_, to_);
  lane->has_messages = false;
  lane->answer = std::make_unique<Conversation>(lane->session);
  lane->answer->ask(fmt::format(
      "COPY (SELECT data FROM pg_replication_slot_advance('{}', '{}'), pg_logical_slot_get_binary_changes(slot_name,"
      " '{}', NULL, 'proto_version', '1', 'publication_names', '{}')) TO STDOUT (FORMAT binary)",
      lane->slot, lsn_text(from_), lsn_text(lane->range_end), name_));
  from_ = lane->range_end;
  lanes_.push_back(std::move(lane));
}

std::optional<Backlog::Part> Backlog::next() {
  if (lanes_.empty()) return std::nullopt;
  Lane& lane = *lanes_.front();
  Conversation::Message message;
  try {
    message = lane.answer->next();
  } catch (const Error& error) {
    // Such as the limit on temporary files. Nothing of this range has been given yet.
    if (lane.has_messages) throw;
    log::debug(error.what());
    return std::nullopt;
  }
  if (message.type == 'Z') {
    const Part end{.reached = lane.range_end};
    std::unique_ptr<Lane> free = std::move(lanes_.front());
    lanes_.pop_front();
    if (free->has_messages) {
      ask_for_range(std::move(free));
    } else {
      // An empty range may lie within a huge transaction, which each later one would decode again.
      lanes_.clear();
    }
    return end;
  }
  if (message.type != 'd') return Part();
  EventBytes row(message.body);
  if (!lane.has_messages) row.take(kCopyHeaderBytes);
  // The last row says that it has -1 columns.
  if (row.big<uint16_t>() != 1) return Part();
  lane.has_messages = true;
  return Part{.message = row.take(row.big<uint32_t>())};
}

}  // namespace ladle::db::postgres
