#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "connector/files.h"
#include "connector/partition_sorter.h"

/// --partition-by: rows in KEY=VALUE folders, whose files leave those columns out.
namespace ladle {

/// The places of the columns. Throws a usage Error for any that cannot name a folder.
std::vector<size_t> partition_columns(const Schema& offered, std::span<const std::string> names);
/// The schema less the columns at those places.
Schema without_columns(Schema schema, std::span<const size_t> columns);

/// The folders that hold a target's files, which without `keys` is the target itself. Throws a usage Error if it is
/// partitioned in another way.
std::vector<Location> folders_with_files(const Location& target, std::span<const std::string> keys);

/// One task's rows. Thread-safe.
class PartitionedRows {
 public:
  PartitionedRows(Schema stored, std::vector<size_t> columns, std::string zone, AllowedLosses allowed,
                  const std::stop_token& stop);

  /// For batches of all the stored columns.
  std::unique_ptr<LaneWriter> open_lane();
  /// Once every lane is closed: writes a file for each partition.
  Staged write(const PartitionSorter::Open& open);

 private:
  class Lane;
  class CheckedFile;

  Schema stored_;
  std::vector<size_t> columns_;
  /// Where each column of the files is among the stored ones.
  std::vector<size_t> written_;
  std::string zone_;
  AllowedLosses allowed_;
  PartitionSorter sorter_;
  std::mutex mutex_;
  LossCounts losses_;
};

}  // namespace ladle
