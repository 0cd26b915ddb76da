#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connector/delegation.h"
#include "core/setback.h"
#include "engine/throttle.h"
#include "engine/transfer.h"

/// What a job and its tasks tell each other, through the files of run_folder.h.
namespace ladle::cluster {

/// What every task needs to know from its start.
struct Charter {
  /// All of the job's properties, secrets too.
  Properties site;
  std::optional<db::Invitation> invitation;
  /// The class path for JDBC drivers, within a task's working directory.
  std::string class_path;
  bool verbose = false;
};

/// One task's part of a transfer.
struct Piece {
  /// As in TaskContext.
  int number = 0;
  Brief source;
  /// If set, only the attempt that has this seat sees the rows of the right moment.
  std::string seat;
};

/// One transfer.
struct Order {
  /// By task. Not every task need have one.
  std::map<int, Piece> pieces;
  SinkTerms sink;

  /// As in TransferOptions, with the limits for one task.
  std::vector<JavaMapping> mappings;
  bool mappings_may_miss = false;
  AllowedLosses allowed_losses;
  std::string zone;
  std::string source_zone;
  RateLimits limits;

  /// No other order will follow, or none for any but that one task.
  bool is_last = false;
  std::optional<int> only_task;
};

/// A piece has been staged.
struct Report {
  /// Names the attempt's snapshot.
  std::string seat;
  TaskResult written;
  std::vector<CountedLoss> losses;
  std::string source_receipt;
  std::string sink_receipt;
};

struct Failure {
  ErrorKind kind = ErrorKind::kInternal;
  std::optional<Setback::Cause> setback;
  std::string message;
};

}  // namespace ladle::cluster
