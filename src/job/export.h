#pragma once

#include <optional>
#include <stop_token>

#include "connector/file_source.h"
#include "connector/hive_spec.h"
#include "connector/runner.h"
#include "connector/selection.h"
#include "connector/table_target.h"
#include "engine/transfer.h"

namespace ladle {

/// The end of a job that loads a table.
struct LoadSpec {
  db::ConnectOptions database;
  TargetSpec target;
  TransferOptions transfer;
  /// The most readers, and the most loading connections.
  int mappers = 4;
  std::optional<Location> rejects_file;
  int64_t max_rejects = 100;
  /// Where the tasks run. Null for threads of this process.
  std::shared_ptr<const Runner> runner;
};

struct LoadResult {
  TransferResult transfer;
  db::LoadCounts counts;
  int64_t rejected = 0;
  std::string rejects_file;
  /// Sentences for the summary, each after a space.
  std::string remarks;

  /// The records that the table took, skipped, or had no match for.
  int64_t rows() const { return counts.inserted + counts.updated + counts.unmatched + counts.skipped; }
};

/// These load every row and commit, or throw and leave the table as it was (but see TargetSpec::commit_per_task).
/// `progress` may be null.
LoadResult run_export(const FileSourceSpec& files, const LoadSpec& spec, const std::stop_token& stop,
                      Progress* progress);
LoadResult run_hive_export(const HiveSpec& hive, const LoadSpec& spec, const std::stop_token& stop, Progress* progress);
LoadResult run_copy(db::ConnectOptions database, const TableSpec& source, const LoadSpec& spec,
                    const std::stop_token& stop, Progress* progress);

/// Reads the `hive` table or else the `files`, and lists the values that the table's columns could not take.
TransferResult survey_export(const FileSourceSpec& files, const std::optional<HiveSpec>& hive, const LoadSpec& spec,
                             const std::stop_token& stop, Progress* progress);

}  // namespace ladle
