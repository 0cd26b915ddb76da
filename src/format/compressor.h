#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/bytes.h"
#include "format/cursor.h"
#include "format/lzop.h"
#include "format/options.h"

namespace arrow::util {
class Codec;
class Compressor;
class Decompressor;
}  // namespace arrow::util

namespace ladle {

/// What a format puts around a codec's own bytes.
enum class Wrapping : uint8_t {
  kParquet,  // Deflate is gzip.
  kAvro,     // Deflate has no header, and snappy ends with a checksum.
  kHadoop,   // Deflate has zlib's header, and the block codecs are cut into blocks that state their lengths.
};

/// These know no streams, only blocks.
constexpr bool is_block_codec(Codec codec) { return codec == Codec::kSnappy || codec == Codec::kLz4 || is_lzo(codec); }

/// One thread may use it at a time.
class Compressor {
 public:
  explicit Compressor(Codec codec, Wrapping wrapping = Wrapping::kParquet, int deflate_level = 6);

  /// Compresses a whole block by itself.
  void append(std::string_view block, ByteBuffer& to);

  /// These two make one Hadoop stream of many pieces.
  void continue_stream(std::string_view piece, ByteBuffer& to);
  void end_stream(ByteBuffer& to);

 private:
  void append_bare(std::string_view block, ByteBuffer& to);

  Codec codec_;
  Wrapping wrapping_;
  int deflate_level_;
  std::shared_ptr<arrow::util::Codec> library_;  // Null for gzip, deflate and LZO.
  std::shared_ptr<arrow::util::Compressor> stream_;
  bool stream_is_empty_ = true;
};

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
  std::shared_ptr<arrow::util::Codec> library_;
  std::shared_ptr<arrow::util::Decompressor> stream_;
  size_t block_left_ = 0;
  lzop::Reader lzop_;
};

}  // namespace ladle
