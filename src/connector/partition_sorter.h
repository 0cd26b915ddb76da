#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/packed_rows.h"
#include "engine/sink.h"
#include "engine/spool.h"

namespace ladle {

/// A writer whose encoding can end before its file is closed.
class PartitionFile : public LaneWriter {
 public:
  /// Writes all that the format has held back, and frees its memory.
  virtual void finish() = 0;
};

/// Holds rows in memory and $TMPDIR, so that each partition gets one file and only a few are open at once.
class PartitionSorter {
 public:
  /// The files have the columns `written`, and the folders are named after the `keys`.
  PartitionSorter(Schema written, std::vector<std::string> keys, std::stop_token stop);

  /// For one thread.
  class Lane {
   public:
    explicit Lane(PartitionSorter& sorter) : sorter_(sorter), spool_(sorter.spool_) {}

    /// There is one of the `values` for each key. Throws a data Error past the limits on partitions.
    void add(const Batch& written, int64_t row, std::span<const std::string> values);
    void flush() { spool_.flush(); }

   private:
    PartitionSorter& sorter_;
    Spool::Writer spool_;
    std::unordered_map<std::string, uint64_t> numbers_;
    std::string key_;
    ByteBuffer record_;
  };

  using Open = std::function<std::unique_ptr<PartitionFile>(const std::string& folder)>;
  /// Once every lane is flushed. `open` is called on several threads, and its files must check their own values.
  TaskResult write(const Open& open);

 private:
  uint64_t number_of(std::span<const std::string> values);

  PackedRows packed_;
  std::vector<std::string> keys_;
  std::stop_token stop_;
  Spool spool_;
  std::mutex mutex_;
  std::map<std::string, uint64_t> folders_;
};

}  // namespace ladle
