#pragma once

#include <stop_token>
#include <thread>
#include <vector>

#include "db/connection.h"

namespace ladle::db {

/// Makes readers give way to a session that waits for their locks.
///
/// A change to a table's definition waits for all who read the table, and everyone else then waits behind that change.
/// So once somebody has waited for about half a second, this ends the readers' sessions, and the job starts over.
class LockWatch {
 public:
  /// The `readers` have begun their snapshots, and outlive the watch. It costs a job that is soon over no connection.
  /// `given_way` is requested once they have had to.
  LockWatch(Scope scope, std::vector<Connection*> readers, std::stop_source given_way = {});

 private:
  void keep(const std::stop_token& stop);
  static bool wait_for_a_waiter(Lookout& lookout, const std::stop_token& stop);

  Scope scope_;
  std::vector<Connection*> readers_;
  std::stop_source given_way_;
  std::jthread thread_;
};

/// The Setback of a job whose readers have given way.
[[noreturn]] void fail_as_in_the_way();

}  // namespace ladle::db
