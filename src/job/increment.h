#pragma once

#include <functional>
#include <string>

#include "job/checked_rows.h"
#include "job/incremental.h"

/// Which rows one run of an incremental import takes, and where the next one starts.
namespace ladle {

/// A position holds a digest for at most this many rows.
inline constexpr int64_t kMostRemembered = 100'000;

struct Increment {
  /// The condition for the rows that no run has delivered; empty if there can be none.
  std::string fresh;
  /// The same for the old position's overlap, and for the new one's.
  std::string reread;
  std::string remembered;
  /// Its overlap still lacks the columns and digests.
  Position next;
};

struct Planning {
  const IncrementalSpec& spec;
  const CheckedRows& rows;
  db::Fence& fence;
  /// The whole position will be kept, not just its last value.
  bool saved;
  /// The rows may be read in a later snapshot than the one that is begun here.
  bool reads_later = false;
  /// The zone of the database session.
  std::string zone;
  std::stop_token stop;
  /// To be called once, after the fence, with a condition for about the rows that will be read.
  std::function<void(const std::string&)> begin_snapshot;
};

Increment increment_by_number(const Planning& planning);
Increment increment_by_time(const Planning& planning);

/// The last value without its quotes; nothing if there is no lower bound.
std::optional<std::string> lower_bound_of(const Position& position);

/// Tells the user that some rows were not taken, because the wait for `clearance.doubt` ran out.
void warn_of_doubt(const db::Clearance& clearance, const IncrementalSpec& spec);
/// For a first import of which no part is safe.
[[noreturn]] void fail_for_doubt(const db::Clearance& clearance, const IncrementalSpec& spec);

}  // namespace ladle
