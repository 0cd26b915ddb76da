#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/bytes.h"
#include "core/descriptor.h"

namespace ladle {

/// Records in numbered buckets. Past its share of memory they go to a nameless file in $TMPDIR, which ends with the
/// process. Several threads may write at once, and afterwards several may read.
class Spool {
 public:
  /// If the records are `secret`, the file is encrypted with a key that only this object has.
  explicit Spool(size_t memory, bool secret = false);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  /// For one thread. Records are in the spool only after `flush`.
  class Writer {
   public:
    explicit Writer(Spool& spool) : spool_(spool) {}

    /// The record is the bytes of `head`, and then `tail`.
    template <class Head>
    void add(uint64_t bucket, const Head& head, std::string_view tail = {}) {
      ByteBuffer& buffer = buffers_[bucket];
      buffer.commit(put(store_little(buffer.reserve(sizeof head + tail.size()), head), tail));
      count(sizeof head + tail.size());
    }
    /// One or more whole records.
    void add_bytes(uint64_t bucket, std::string_view records) {
      buffers_[bucket].append(records);
      count(records.size());
    }
    void flush();

   private:
    void count(size_t bytes) {
      bytes_ += bytes;
      if (bytes_ >= kPieceBytes) flush();
    }

    Spool& spool_;
    std::unordered_map<uint64_t, ByteBuffer> buffers_;
    size_t bytes_ = 0;
  };

  bool is_secret() const { return !key_.empty(); }

  /// Those with records, from `first` up to but not including `end`, in order.
  std::vector<uint64_t> buckets(uint64_t first = 0, uint64_t end = UINT64_MAX) const;
  /// Hands on pieces of whole records, in the order in which they were flushed.
  void read(uint64_t bucket, const std::function<void(std::string_view)>& handler) const;

 private:
  static constexpr size_t kPieceBytes = size_t{512} << 10;

  struct Bucket {
    std::vector<std::pair<int64_t, size_t>> spilled;  // Offsets and sizes.
    std::vector<std::string> held;
  };

  void spill();
  void write(Bucket& bucket, std::span<char> piece);
  /// Encrypts or decrypts, in place.
  void turn_if_secret(std::span<char> piece, int64_t offset) const;

  size_t memory_;
  std::string key_;
  std::mutex mutex_;
  std::map<uint64_t, Bucket> buckets_;
  size_t held_bytes_ = 0;
  Descriptor file_;
  int64_t file_size_ = 0;
};

}  // namespace ladle
