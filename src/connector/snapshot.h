#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "connector/runner.h"
#include "db/lock_watch.h"

namespace ladle {

/// Connections that all see one point in time or, with ConnectOptions::independent_readers, each its own.
/// They give way to a session that waits for their locks, so a snapshot should not be kept longer than it is read.
class Snapshot {
 public:
  /// Has up to `wanted` readers, counting `first`, which must outlive it. If there are fewer, the user is told why.
  /// `database` is what `first` was opened with. With a `runner` the readers are its tasks; `standing` is as in
  /// CrewSpec.
  Snapshot(db::Connection& first, const db::Scope& scope, int wanted, const db::ConnectOptions& database,
           const std::stop_token& stop, const Runner* runner = nullptr, bool standing = false);

  /// With a runner, `first` stands for each of them. It is then good only for planning, and on one thread.
  const std::vector<db::Connection*>& readers() const { return readers_; }

  /// As ladle::transfer, for a source on these readers.
  TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, Progress* progress) const;

 private:
  std::stop_token stop_;
  db::Companions companions_;
  std::vector<db::Connection*> readers_;
  std::unique_ptr<Crew> crew_;
  std::optional<db::LockWatch> watch_;
};

/// Tells the user why rows are read on fewer connections than -m allows.
void note_fewer_readers(size_t readers, std::string_view why);

}  // namespace ladle
