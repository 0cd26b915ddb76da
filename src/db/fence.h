#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/error.h"
#include "db/key_ranges.h"

/// A transaction can commit long after it took its id or its time. So an incremental import reads its upper bound,
/// waits at a fence for the transactions that could still commit a lower value, and only then takes its snapshot.
namespace ladle::db {

/// Readings of the server's clock, as timestamps that can be compared with the check column.
struct Clock {
  std::string now;
  /// If the clocks are about to be put back, the earliest time that they have yet to show.
  std::optional<std::string> put_back_to;
  /// For a column without a zone, if the server can tell.
  std::optional<std::string> utc;
  /// The rows that we see are as recent as the clock, which on a replica they are not.
  bool is_writers = false;
};

/// What gives the check column its numbers.
struct Counter {
  /// Otherwise the application picks them, in any order and at any time.
  bool exists = false;
  /// The login may not see how it counts, so `disorder` is unknown.
  bool is_hidden = false;
  /// The last that it gave out, if we may know.
  std::optional<Int128> last;
  /// Why it may yet give out a number below one that is committed; empty if it never does.
  std::string disorder;
};

struct FenceRequest {
  /// The user's rows, and the tables behind them.
  RowSet rows;
  std::vector<std::string> tables;
  /// The check column's name, its value as SQL, and the condition for the values that must all be in.
  std::string column;
  std::string value;
  std::string range;
  /// The values are times and `read_clock` has been called. Otherwise they are numbers.
  bool is_time = false;
  /// The caller can make up for a blind spot, so closing one is not worth much waiting.
  bool looks_back = false;
  std::chrono::milliseconds patience{};
  /// Clearance::open of an earlier run.
  std::vector<std::string> earlier;
};

struct Clearance {
  /// Why there may be writers that could not be seen; empty if there are none.
  std::string blind_spot;

  /// If the wait ran out: who is still open, in words. The rest is then what is known about them.
  std::string doubt;
  /// None has a lower value, or began more microseconds before the clock was read.
  std::optional<std::string> lowest;
  std::optional<int64_t> head_start;
  /// Their names, if a later run can ask about them.
  std::vector<std::string> open;
  /// Those of FenceRequest::earlier have ended.
  bool earlier_ended = false;
};

/// Works on a connection that has no snapshot yet. It takes no lock that writers would wait long for.
class Fence {
 public:
  virtual ~Fence() = default;
  virtual Clock read_clock(bool for_instants) = 0;
  /// The request's range does not matter.
  virtual Counter read_counter(const FenceRequest& /*request*/) { return {}; }
  virtual Clearance wait(const FenceRequest& request) = 0;
};

/// For drivers: asks `done` at once and then at growing intervals, and returns whether it held in time.
bool poll(std::chrono::milliseconds patience, const std::stop_token& stop, const std::function<bool()>& done);

/// Repeats `work` at those intervals while it throws an Error that `may_pass`. Once the time is up it gets a last try,
/// whose Error is thrown.
void retry(std::chrono::milliseconds patience, const std::function<void()>& work,
           const std::function<bool(const Error&)>& may_pass);

}  // namespace ladle::db
