#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/retry.h"
#include "engine/runner.h"
#include "types/java.h"

namespace ladle {

struct TransferOptions {
  std::vector<JavaMapping> mappings;
  /// The mappings are meant for many tables, so one may name a column that this source lacks.
  bool mappings_may_miss = false;
  AllowedLosses allowed_losses;
  /// Where calendar fields and instants meet.
  std::string zone = "UTC";
  /// Go on past the values that would stop the job, and list them.
  bool survey = false;
  /// May be null. Copies of the options share it, so its rate is for all the tables of a job together.
  std::shared_ptr<Throttle> throttle;
  RetryPolicy retry;

  /// `schema` with those of the mappings that are meant for it.
  Schema mapped(const Schema& schema) const { return apply_mappings(schema, mappings_for(schema)); }
  std::vector<JavaMapping> mappings_for(const Schema& schema) const;
};

struct CountedLoss {
  std::string column;
  Loss loss;
  int64_t values;
};

struct TransferResult {
  /// The sum over all tasks.
  TaskResult written;
  std::vector<CountedLoss> losses;
  /// Only from a survey.
  std::vector<Obstacle> obstacles;
  /// The source's columns, after the user's mappings.
  Schema schema;
  /// Unless it is empty, some of the rows are of an earlier moment, and this sentence says so.
  std::string resumed;
  /// As in WorkDone.
  std::string job;
  double seconds = 0;
};

/// Stages every row of `source`, which has begun, in `sink`, for the caller to commit. `progress` may be null.
TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, const std::stop_token& stop,
                        Progress* progress, Runner& runner = thread_runner());

}  // namespace ladle
