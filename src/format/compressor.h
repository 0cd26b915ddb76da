#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/bytes.h"
#include "core/stream_decoder.h"
#include "format/cursor.h"
#include "format/lzop.h"
#include "format/options.h"

namespace ladle {

/// What a format puts around a codec's own bytes.
enum class Wrapping : uint8_t {
  kParquet,  // Deflate is gzip.
  kAvro,     // Deflate has no header, and snappy ends with a checksum.
  kHadoop,   // Deflate has zlib's header, and the block codecs are cut into blocks that state their lengths.
};

/// These codecs have no stream format of their own, and compress each block by itself.
constexpr bool is_block_codec(Codec codec) { return codec == Codec::kSnappy || codec == Codec::kLz4 || is_lzo(codec); }

class Compressor {
 public:
  explicit Compressor(Codec codec, Wrapping wrapping = Wrapping::kParquet, std::optional<int> deflate_level = {})
      : codec_(codec), wrapping_(wrapping), deflate_level_(deflate_level) {}

  /// Compresses a whole block by itself.
  void append(std::string_view block, ByteBuffer& to) const;
  /// Whether `append_unchanged` may stand in for `append`, which holds only for Parquet's snappy. That copies the block
  /// without compressing it, and adds the few bytes that make it valid snappy.
  bool can_leave_unchanged() const { return codec_ == Codec::kSnappy && wrapping_ == Wrapping::kParquet; }
  static void append_unchanged(std::string_view block, ByteBuffer& to);

 private:
  Codec codec_;
  Wrapping wrapping_;
  std::optional<int> deflate_level_;
};

/// For the block codecs: the middle of a Hadoop stream, and its end.
void append_hadoop_blocks(Codec codec, std::string_view plain, ByteBuffer& to);
void end_hadoop_blocks(Codec codec, bool is_empty, ByteBuffer& to);

/// Arrow's default, and so what most Parquet files have.
inline constexpr int kZstdLevel = 1;
/// Returns a result of that library, or throws if it is an error.
size_t zstd_result(size_t result);

/// Java's arrays, and so the blocks of Hadoop's and Avro's files, end here.
inline constexpr size_t kLargestBlock = INT32_MAX;

/// Throws Malformed for bytes that the codec did not write. Memory follows what the bytes really hold, not what they
/// declare. One thread may use it at a time.
class Decompressor {
 public:
  Decompressor(Codec codec, Wrapping wrapping);

  /// Undoes Compressor::append, for at most kLargestBlock bytes.
  void append(std::string_view block, ByteBuffer& to);

  /// For the block codecs: decompresses the next piece of a Hadoop stream.
  template <class Cursor>
  void take_piece(Cursor& from, ByteBuffer& to) {
    if (codec_ == Codec::kLzop) {
      lzop_.take_piece([&](int64_t bytes) { return from.take(bytes); }, to);
      return;
    }
    if (block_left_ == 0) block_left_ = take_big<uint32_t>(from);
    if (block_left_ > 0) block_left_ -= append_bare(from.take(take_big<int32_t>(from)), block_left_, to);
  }
  /// For the others: moves on in a stream, or in several that were concatenated, and returns the bytes written.
  size_t continue_stream(std::string_view& from, std::span<char> to);
  /// Whether the input may end here.
  bool at_boundary() const;

 private:
  size_t append_bare(std::string_view block, size_t most, ByteBuffer& to);

  Codec codec_;
  Wrapping wrapping_;
  std::unique_ptr<StreamDecoder> stream_;
  size_t block_left_ = 0;
  lzop::Reader lzop_;
};

}  // namespace ladle
