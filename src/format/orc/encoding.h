#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/compressor.h"

/// The lower levels of an ORC file: messages, compressed streams, and the run-length encodings in them.
namespace ladle::orc_format {

/// By the numbers of ORC's CompressionKind.
inline constexpr std::array kCodecs = {Codec::kNone, Codec::kDeflate, Codec::kSnappy,
                                       Codec::kLzo,  Codec::kLz4,     Codec::kZstd};
constexpr Wrapping wrapping_of(Codec codec) { return codec == Codec::kDeflate ? Wrapping::kAvro : Wrapping::kParquet; }

/// The values of a footer's `calendar`.
inline constexpr uint64_t kJulianGregorian = 1;
inline constexpr uint64_t kProlepticGregorian = 2;

/// In the form of Protocol Buffers. Messages that are put end to end are one with the fields of both.
class Message {
 public:
  Message& number(int field, uint64_t value);
  Message& real(int field, double value);
  Message& text(int field, std::string_view bytes);
  Message& message(int field, const Message& inner) { return text(field, inner.bytes_); }
  Message& numbers(int field, const std::vector<uint64_t>& values);

  const std::string& bytes() const { return bytes_; }

 private:
  Message& varint(uint64_t value);

  std::string bytes_;
};

struct Chunking {
  /// One of kCodecs.
  Codec codec = Codec::kNone;
  size_t chunk_bytes = 0;
};

/// Where a reader has to start for a group of rows: a few numbers for each stream of the column.
using Positions = std::vector<uint64_t>;

/// Bytes that are compressed a chunk at a time, and held until the stripe is complete.
class ByteStream {
 public:
  explicit ByteStream(Chunking chunking) : chunking_(chunking) {}

  /// These two are as in ByteBuffer.
  char* reserve(size_t bytes) { return open_.reserve(bytes); }
  void commit(const char* end) {
    open_.commit(end);
    if (chunking_.codec != Codec::kNone && open_.size() >= chunking_.chunk_bytes) pack_whole_chunks();
  }
  void append(std::string_view bytes);

  void add_position(Positions& to) const;
  size_t memory() const { return open_.size() + packed_.size(); }
  /// Returns the stream, and starts another.
  ByteBuffer finish();

 private:
  void pack(std::string_view chunk);
  void pack_whole_chunks();

  Chunking chunking_;
  ByteBuffer open_;
  ByteBuffer packed_;
};

/// Integers in version 2 of the run-length encoding.
class IntegerRuns {
 public:
  /// `to` must outlive it.
  IntegerRuns(ByteStream& to, bool is_signed) : to_(to), is_signed_(is_signed) {}

  void add(int64_t value) {
    values_.push_back(value);
    if (values_.size() == kLongestRun) end_run();
  }
  void end_run();
  /// After `end_run`.
  void add_position(Positions& to) const;

 private:
  static constexpr size_t kLongestRun = 512;

  ByteStream& to_;
  bool is_signed_;
  std::vector<int64_t> values_;
};

/// Booleans, eight to a byte, in the run-length encoding of bytes.
class BitRuns {
 public:
  /// `to` must outlive it.
  explicit BitRuns(ByteStream& to) : to_(to) {}

  void add(bool bit) {
    byte_ = (byte_ << 1) | static_cast<unsigned>(bit);
    if (++bits_ < 8) return;
    bytes_.push_back(static_cast<char>(byte_));
    bits_ = 0;
  }
  void add_ones(int64_t count);
  /// The bits of an unfinished byte wait for more, unless the stream `ends`.
  void end_run(bool ends);
  /// After `end_run`.
  void add_position(Positions& to) const;

 private:
  ByteStream& to_;
  std::string bytes_;
  unsigned byte_ = 0;
  int bits_ = 0;
};

}  // namespace ladle::orc_format
