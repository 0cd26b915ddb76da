#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/hive/layout.h"
#include "connector/partition_sorter.h"
#include "format/format.h"

namespace ladle {

/// A finished file for a Hive table.
struct HiveFile {
  Location location;
  /// As hive::partition_name gives it. Empty unless the rows chose it.
  std::string partition;
  /// 0 for one that came through HiveFiles::add.
  int64_t rows = 0;
};

/// The new files of one import, side by side in one folder. Thread-safe.
class HiveFiles {
 public:
  /// `layout` must outlive it. `basename` is as in DirectorySpec.
  HiveFiles(const HiveLayout& layout, Location folder, std::string basename, std::stop_token stop);

  /// For batches of the layout's stored columns. With dynamic partitions, the last writer to close writes all.
  std::unique_ptr<LaneWriter> open_writer();
  /// One more file, for batches of the layout's written columns.
  std::unique_ptr<PartitionFile> open_file(std::string partition = "");
  /// Adds a link to a file, or else a copy.
  void add(const Location& file);
  /// Takes over a file that another HiveFiles has written: in this folder, or else elsewhere on its file system.
  void adopt(HiveFile file);

  /// Once every writer is closed.
  const std::vector<HiveFile>& finished() const { return finished_; }
  /// The name that a file of the same kind as `file` has under that number.
  std::string name_like(const Location& file, int64_t number) const;

 private:
  class OneFile;
  class Sorter;

  std::string next_stem();
  void record(HiveFile file);

  const HiveLayout& layout_;
  std::unique_ptr<Format> format_;
  Location folder_;
  std::string basename_;
  std::stop_token stop_;

  std::mutex files_mutex_;
  int64_t opened_ = 0;
  std::vector<HiveFile> finished_;

  std::mutex sorting_mutex_;
  int sorters_ = 0;
  std::unique_ptr<PartitionSorter> sorted_;
};

}  // namespace ladle
