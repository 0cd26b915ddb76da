#include "format/compressor.h"

#include <bzlib.h>
#include <lz4.h>
#include <snappy.h>
#include <zlib-ng.h>
#include <zstd.h>

#include "format/deflate.h"
#include "format/limits.h"
#include "format/lzo.h"

namespace ladle {
namespace {

/// Hadoop reads a block into buffers of 256 KiB, which must also hold one that grew.
constexpr size_t kHadoopBlock = size_t{128} << 10;
/// For LzoCodec they used to have 64 KiB.
constexpr size_t kLzoBlock = size_t{60} << 10;
constexpr size_t kStreamStep = size_t{64} << 10;
/// No block holds more than this many times its size.
constexpr size_t kLargestRatio = 255;

uint32_t checksum(std::string_view bytes) {
  return zng_crc32_z(0, reinterpret_cast<const uint8_t*>(bytes.begin()), bytes.size());
}

// For the codecs that know streams.
Compression form_of(Codec codec, Wrapping wrapping) {
  if (codec == Codec::kBzip2) return Compression::kBzip2;
  if (codec == Codec::kZstd) return Compression::kZstd;
  if (wrapping == Wrapping::kAvro) return Compression::kDeflate;
  return wrapping == Wrapping::kHadoop && codec == Codec::kDeflate ? Compression::kZlib : Compression::kGzip;
}

[[noreturn]] void fail_to_compress(std::string_view block) {
  fail(ErrorKind::kData, "A block of {} bytes is too large to compress.", block.size());
}

[[noreturn]] void fail_to_decompress() { malformed("the data cannot be decompressed"); }

void append_bzip2(std::string_view block, ByteBuffer& to) {
  auto size = static_cast<unsigned>(block.size() + (block.size() / 100) + 600);
  char* const start = to.reserve(size);
  char* const plain = block.empty() ? start : const_cast<char*>(block.begin());  // It takes no null pointer.
  if (block.size() > kLargestBlock || BZ2_bzBuffToBuffCompress(start, &size, plain, block.size(), 9, 0, 0) != BZ_OK)
    fail_to_compress(block);
  to.commit(start + size);
}

void append_zstd(std::string_view block, ByteBuffer& to) {
  const size_t room = ZSTD_compressBound(block.size());
  char* const start = to.reserve(room);
  to.commit(start + zstd_result(ZSTD_compress(start, room, block.begin(), block.size(), kZstdLevel)));
}

// For the block codecs.
void append_bare_block(Codec codec, std::string_view block, ByteBuffer& to) {
  if (is_lzo(codec)) {
    lzo::compress(block, to);
  } else if (codec == Codec::kSnappy) {
    char* const start = to.reserve(snappy::MaxCompressedLength(block.size()));
    size_t size = 0;
    snappy::RawCompress(block.begin(), block.size(), start, &size);
    to.commit(start + size);
  } else {
    if (block.size() > LZ4_MAX_INPUT_SIZE) fail_to_compress(block);
    const int size = static_cast<int>(block.size());
    char* const start = to.reserve(LZ4_compressBound(size));
    to.commit(start + LZ4_compress_default(block.begin(), start, size, LZ4_compressBound(size)));
  }
}

size_t snappy_length(std::string_view block) {
  ByteCursor from(block);
  return take_varint(from);
}

}  // namespace

size_t zstd_result(size_t result) {
  if (ZSTD_isError(result) != 0) fail(ErrorKind::kInternal, "zstd failed: {}.", ZSTD_getErrorName(result));
  return result;
}

void append_hadoop_blocks(Codec codec, std::string_view plain, ByteBuffer& to) {
  while (!plain.empty()) {
    const std::string_view block = plain.substr(0, codec == Codec::kLzo ? kLzoBlock : kHadoopBlock);
    plain.remove_prefix(block.size());
    if (codec == Codec::kLzop) {
      lzop::append_block(block, to);
      continue;
    }
    to.commit(store_big<uint32_t>(to.reserve(8), block.size()) + 4);
    const size_t start = to.size();
    append_bare_block(codec, block, to);
    store_big<uint32_t>(to.data() + start - 4, to.size() - start);
  }
}

void end_hadoop_blocks(Codec codec, bool is_empty, ByteBuffer& to) {
  if (codec == Codec::kLzop || is_empty) to.commit(store_big<uint32_t>(to.reserve(4), 0));
}

void Compressor::append(std::string_view block, ByteBuffer& to) const {
  if (codec_ == Codec::kNone) {
    to.append(block);
  } else if (codec_ == Codec::kBzip2) {
    append_bzip2(block, to);
  } else if (codec_ == Codec::kZstd) {
    append_zstd(block, to);
  } else if (!is_block_codec(codec_)) {
    append_deflated(block, form_of(codec_, wrapping_), deflate_level_, true, to);
  } else if (wrapping_ == Wrapping::kHadoop) {
    if (codec_ == Codec::kLzop) lzop::append_header(to);
    append_hadoop_blocks(codec_, block, to);
    end_hadoop_blocks(codec_, block.empty(), to);
  } else {
    append_bare_block(codec_, block, to);
    if (wrapping_ == Wrapping::kAvro && codec_ == Codec::kSnappy) to.commit(store_big(to.reserve(4), checksum(block)));
  }
}

// The length, and then literals. They are no longer than those of the library, which is all that some readers have met.
void Compressor::append_unchanged(std::string_view block, ByteBuffer& to) {
  constexpr size_t kLongestLiteral = 65'536;
  constexpr uint8_t kTwoLengthBytes = 61 << 2;
  to.commit(put_varint(to.reserve(5), block.size()));
  for (size_t at = 0; at < block.size(); at += kLongestLiteral) {
    const std::string_view literal = block.substr(at, kLongestLiteral);
    to.commit(store_little<uint16_t>(store_little(to.reserve(3), kTwoLengthBytes), literal.size() - 1));
    to.append(literal);
  }
}

Decompressor::Decompressor(Codec codec, Wrapping wrapping) : codec_(codec), wrapping_(wrapping) {
  if (codec != Codec::kNone && !is_block_codec(codec)) stream_ = make_stream_decoder(form_of(codec, wrapping));
}

void Decompressor::append(std::string_view block, ByteBuffer& to) {
  const size_t start = to.size();
  const auto check_size = [&, stored = std::ssize(block)] {
    check_expansion(to.size() - start, stored);
    if (to.size() - start > kLargestBlock) throw PastLimit("a block holds more than 2 GiB");
  };
  if (codec_ == Codec::kNone) {
    to.append(block);
  } else if (stream_) {
    // Some of Avro's writers leave part of zlib's checksum after the deflate data.
    const bool ends_at_boundary = wrapping_ == Wrapping::kAvro && codec_ == Codec::kDeflate;
    do {
      char* room = to.reserve(kStreamStep);
      to.commit(room + continue_stream(block, {room, kStreamStep}));
      check_size();
    } while (!at_boundary() || (!block.empty() && !ends_at_boundary));
  } else if (wrapping_ == Wrapping::kHadoop) {
    for (ByteCursor from(block); from.left() > 0 || !at_boundary(); check_size()) take_piece(from, to);
  } else if (wrapping_ == Wrapping::kAvro) {
    ByteCursor from(block);
    append_bare(from.take(std::max<int64_t>(from.left() - 4, 0)), kLargestBlock, to);
    if (take_big<uint32_t>(from) != checksum(to.view().substr(start))) malformed("a block's checksum is wrong");
  } else {
    append_bare(block, kLargestBlock, to);
  }
}

size_t Decompressor::append_bare(std::string_view block, size_t most, ByteBuffer& to) {
  size_t room = std::min({most, kLargestBlock, block.size() * kLargestRatio});
  if (codec_ == Codec::kSnappy) {
    if (snappy_length(block) > room) malformed("a block declares more bytes than it can hold");
    room = snappy_length(block);
  }
  char* start = to.reserve(room);
  auto written = static_cast<int64_t>(room);
  if (is_lzo(codec_)) {
    written = static_cast<int64_t>(lzo::decompress(block, {start, room}));
  } else if (codec_ == Codec::kLz4) {
    written = LZ4_decompress_safe(block.begin(), start, static_cast<int>(block.size()), static_cast<int>(room));
  } else if (!snappy::RawUncompress(block.begin(), block.size(), start)) {
    written = -1;
  }
  if (written < 0) fail_to_decompress();
  to.commit(start + written);
  return written;
}

size_t Decompressor::continue_stream(std::string_view& from, std::span<char> to) {
  const size_t offered = from.size();
  const std::optional<size_t> written = stream_->step(from, to);
  if (!written) fail_to_decompress();
  if (from.size() == offered && *written == 0 && !stream_->is_finished()) malformed("the compressed data ends early");
  return *written;
}

bool Decompressor::at_boundary() const {
  return stream_ ? stream_->is_finished() : block_left_ == 0 && lzop_.at_boundary();
}

}  // namespace ladle
