#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "db/lock_watch.h"
#include "engine/source.h"

namespace ladle {

/// Connections that all see one point in time or, with ConnectOptions::independent_readers, each its own.
/// They give way to a session that waits for their locks, so a snapshot should not be kept longer than it is read.
class Snapshot {
 public:
  /// Has up to `wanted` readers, counting `first`, which must outlive it. If there are fewer, the user is told why.
  /// `database` is what `first` was opened with. If `is_remote`, the readers are tasks that join it.
  Snapshot(db::Connection& first, const db::Scope& scope, int wanted, const db::ConnectOptions& database,
           const std::stop_token& stop, bool is_remote);

  /// As they were at first. For remote tasks `first` stands for each, and is good only for planning, on one thread.
  const std::vector<db::Connection*>& readers() const { return readers_; }
  /// As in ReadPlan.
  const std::optional<HostedSnapshot>& hosted() const { return hosted_; }
  const std::string& log_position() const { return log_position_; }
  std::stop_token given_way() const { return given_way_.get_token(); }

  /// A new reader in place of one that was lost, or null. Thread-safe.
  db::Connection* replace(db::Connection& lost);

 private:
  db::Scope scope_;
  db::Connections companions_;
  std::vector<db::Connection*> readers_;
  std::optional<HostedSnapshot> hosted_;
  std::string log_position_;
  std::stop_source given_way_;

  std::mutex mutex_;
  std::vector<db::Connection*> watched_;
  std::optional<db::LockWatch> watch_;
};

/// Tells the user why rows are read on fewer connections than -m allows.
void note_fewer_readers(size_t readers, std::string_view why);

}  // namespace ladle
