#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/endpoint.h"
#include "engine/retry.h"
#include "types/java.h"

namespace ladle {

class Rejects;
class Throttle;

struct TransferOptions {
  std::vector<JavaMapping> mappings;
  /// The mappings are meant for many tables, so one may name a column that this source lacks.
  bool mappings_may_miss = false;
  AllowedLosses allowed_losses;
  /// Where calendar fields and instants meet.
  std::string zone = "UTC";
  /// If set, the source's timestamps are taken to be in this zone, and are moved to `zone`.
  std::string source_zone;
  /// Go on past the values that would stop the job, and list them.
  bool survey = false;
  /// If set, the rows with such values go here instead.
  Rejects* rejects = nullptr;
  /// May be null. Copies of the options share it, so its rate is for all the tables of a job together.
  std::shared_ptr<Throttle> throttle;
  /// For the job that runs the transfer.
  RetryPolicy retry;
};

/// A job that a runner has submitted.
struct ClusterJob {
  std::string application;
  std::string tracking_url;
};

/// Counters that another thread may watch.
struct Progress {
  std::atomic<int64_t> rows = 0;
  /// 0 while unknown. A transfer sets it unless its caller has.
  std::atomic<int64_t> expected_rows = 0;
  /// Called on the job's thread, and again if it starts over. May be empty.
  std::function<void(const ClusterJob&)> on_submitted;
};

struct CountedLoss {
  std::string column;
  Loss loss;
  int64_t values;
};

/// The values of one column that would stop a job for one reason.
struct Obstacle {
  /// The error for one of them.
  std::string first;
  int64_t values = 0;
};

struct TransferResult {
  /// The sum over all tasks.
  TaskResult written;
  std::vector<CountedLoss> losses;
  /// Only from a survey.
  std::vector<Obstacle> obstacles;
  /// The source's columns, after the user's mappings.
  Schema schema;
  /// Hadoop's id for the job, if it ran on a cluster.
  std::string job;
  double seconds = 0;
  /// These two are set by `commit`.
  std::vector<std::string> files;
  double commit_seconds = 0;
};

/// Stages every row of `source` in `sink`, for the caller to commit. `progress` may be null.
TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, const std::stop_token& stop,
                        Progress* progress);

/// Commits what `transfer` staged, and adds what that did to its result.
void commit(Sink& sink, TransferResult& result);

}  // namespace ladle
