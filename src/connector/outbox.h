#pragma once

#include <cstdint>
#include <vector>

#include "engine/spool.h"
#include "format/compressor.h"
#include "storage/file_system.h"

namespace ladle {

/// Where a sink stages its records if the server has no private place for them. They are kept in compressed blocks of
/// about half a megabyte, which go to $TMPDIR once there are more than a few.
class Outbox {
 public:
  Outbox();

  /// For one task.
  class Writer {
   public:
    Writer(Outbox& outbox, int task);

    /// The open block, to add a record to, and its number.
    ByteBuffer& records() { return records_; }
    uint64_t block() const { return block_; }
    /// Comes after each whole record.
    void end_record() {
      if (records_.size() >= kBlockBytes) seal();
    }
    /// Puts the open block in the outbox.
    void seal();

   private:
    Spool::Writer spool_;
    Compressor compressor_{Codec::kSnappy};
    uint64_t block_;
    ByteBuffer records_;
    ByteBuffer packed_;
  };

  /// Their numbers, by task and then in the order of writing.
  std::vector<uint64_t> blocks() const { return spool_.buckets(); }
  static int task_of(uint64_t block) { return static_cast<int>(block >> kTaskShift); }
  /// Once all writers have sealed their last block, several threads may read.
  ByteBuffer read(uint64_t block) const;

  /// For passing all of its blocks to an outbox in another process.
  void save(const Location& file) const;
  void add_saved(const Location& file);

 private:
  static constexpr size_t kBlockBytes = size_t{512} << 10;
  static constexpr int kTaskShift = 40;

  Spool spool_;
};

}  // namespace ladle
