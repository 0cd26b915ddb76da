#pragma once

#include <cstdint>
#include <vector>

#include "engine/spool.h"
#include "format/compressor.h"

namespace ladle {

/// Where a sink stages its records if the server has no private place for them. They are kept in compressed parcels of
/// about half a megabyte, which go to $TMPDIR once there are more than a few.
class Outbox {
 public:
  Outbox();

  /// For one task.
  class Writer {
   public:
    Writer(Outbox& outbox, int task);

    /// The open parcel, to add a record to, and its number.
    ByteBuffer& records() { return records_; }
    uint64_t parcel() const { return parcel_; }
    /// Comes after each whole record.
    void end_record() {
      if (records_.size() >= kParcelBytes) seal();
    }
    /// Puts the open parcel in the outbox.
    void seal();

   private:
    Spool::Writer spool_;
    Compressor compressor_{Codec::kSnappy};
    uint64_t parcel_;
    ByteBuffer records_;
    ByteBuffer packed_;
  };

  /// Their numbers, by task and then in the order of writing.
  std::vector<uint64_t> parcels() const { return spool_.buckets(); }
  static int task_of(uint64_t parcel) { return static_cast<int>(parcel >> kTaskShift); }
  /// Once all writers have sealed their last parcel, several threads may read.
  ByteBuffer read(uint64_t parcel) const;

 private:
  static constexpr size_t kParcelBytes = size_t{512} << 10;
  static constexpr int kTaskShift = 40;

  Spool spool_;
};

}  // namespace ladle
