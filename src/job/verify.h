#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/comparison.h"
#include "connector/file_source.h"
#include "connector/hive_spec.h"
#include "connector/selection.h"

namespace ladle {

struct VerifySpec {
  /// The mappings and allowed losses apply to the database, as they did to its import.
  TransferOptions transfer;
  int mappers = 4;
  /// The columns that name a row. If empty, the table's primary key.
  std::vector<std::string> key;
  /// What the import put in place of Hive's delimiters, if it was told to.
  std::optional<std::string> hive_replacement;
};

/// These throw if the two cannot be compared. `progress` may be null.
Comparison verify_import(const db::ConnectOptions& database, const TableSpec& table, const FileSourceSpec& files,
                         const VerifySpec& spec, const std::stop_token& stop, Progress* progress);
Comparison verify_hive(const db::ConnectOptions& database, const TableSpec& table, const HiveSpec& hive,
                       const VerifySpec& spec, const std::stop_token& stop, Progress* progress);
Comparison verify_files(const FileSourceSpec& left, const FileSourceSpec& right, const VerifySpec& spec,
                        const std::stop_token& stop, Progress* progress);

}  // namespace ladle
