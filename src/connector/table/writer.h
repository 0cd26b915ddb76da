#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "connector/table/session.h"
#include "engine/sink.h"

namespace ladle {

struct LoadDetails {
  /// These three are for a task that has to connect for itself. With a staging table, it fills that and no more.
  db::ConnectOptions database;
  TargetSpec target;
  Schema offered;

  /// If there are several, each commits by itself when the writer is closed.
  int connections = 1;
  /// For such a task: its transaction is the job's only one, it counts the table's rows, and it sets up to so many bad
  /// records aside.
  bool is_whole_load = false;
  bool validate = false;
  std::optional<int64_t> max_rejects;
  /// Values are checked, and nothing is sent.
  bool is_rehearsal = false;
};

struct LoadStaged {
  db::LoadCounts counts;
  /// Its connections have committed.
  bool is_committed = false;
  /// The records in the file of that name in the exchange folder.
  int64_t rejected = 0;
  std::string rejects_file;
};

/// What a sink lends to a writer in its own process.
struct LentLoad {
  /// Its transaction has begun, and is left open unless the load is staged or on several connections.
  LoadSession& session;
  Rejects* rejects;
  /// Is set before rows reach the target for good.
  std::atomic<bool>& rows_may_be_in;
};

/// Lanes check and encode rows, and the writer's connections load them meanwhile. Each lane's rows stay in order.
std::unique_ptr<Writer> open_lent_writer(const Packed& details, const TaskContext& context, const LentLoad& lent);
/// It loads in one transaction, and its permit is the commit token to add to that, if any.
std::unique_ptr<Writer> open_table_writer(const Packed& details, const TaskContext& context);

}  // namespace ladle
