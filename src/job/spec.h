#pragma once

#include "connector/destination.h"
#include "connector/directory_sink.h"
#include "connector/hive_spec.h"
#include "connector/runner.h"
#include "connector/selection.h"
#include "db/connection.h"
#include "engine/transfer.h"

namespace ladle {

/// All that a run needs. A front end makes one, and nothing changes it afterwards.
struct JobSpec {
  db::ConnectOptions database;
  TableSpec source;
  DirectorySpec sink;
  /// If set, the rows go to this table, and the target of `sink`, if any, only says where they may be staged.
  std::optional<HiveSpec> hive;
  /// If set, the rows go there, and `sink` has no target.
  std::shared_ptr<const Destination> destination;
  /// If there are any, rows replace those of the target that have the same values in these columns.
  std::vector<std::string> merge_key;
  TransferOptions transfer;
  /// The most connections that read rows, and the most files.
  int mappers = 4;
  /// Where the tasks run. Null for threads of this process.
  std::shared_ptr<const Runner> runner;

  /// For messages.
  std::string shown_target() const {
    if (destination) return destination->shown();
    return hive ? "the Hive table " + hive->name.shown() : sink.target.shown();
  }
};

}  // namespace ladle
