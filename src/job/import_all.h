#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "job/spec.h"

namespace ladle {

struct TableOutcome {
  std::string table;
  /// Unset if the table failed, and its target is as it was.
  std::optional<TransferResult> result;
  std::string error;
  double seconds = 0;
  /// Counts from 1. Tables with the same number were read as of the same moment.
  int snapshot = 1;
};

struct AllTablesSpec {
  /// For the connection, the schema and -m.
  JobSpec common;
  /// Says which of the listed tables to take.
  std::function<std::vector<std::string>(std::vector<std::string> listed)> choose;
  std::function<JobSpec(const std::string& table)> job_for;
  /// The command names one place to which every table adds its rows. Otherwise two tables with one target are refused.
  bool shares_target = false;
  /// Called as each table ends, by one thread at a time.
  std::function<void(const JobSpec&, const TableOutcome&)> on_done;
};

/// Imports many tables as of one snapshot, the largest first, on one pool of connections. Each table commits by itself,
/// and one that fails does not stop the others. After a Setback, those that are left start over in a new snapshot.
/// Throws only for what concerns them all.
void run_import_all(const AllTablesSpec& spec, const std::stop_token& stop, Progress* progress);

}  // namespace ladle
