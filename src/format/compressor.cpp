#include "format/compressor.h"

#include <arrow/util/compression.h>
#include <zlib-ng.h>

#include "format/arrow_io.h"
#include "format/deflate.h"
#include "format/limits.h"
#include "format/lzo.h"
#include "types/arrow_status.h"

namespace ladle {
namespace {

/// Hadoop reads a block into buffers of 256 KiB, which must also hold one that grew.
constexpr size_t kHadoopBlock = size_t{128} << 10;
/// For LzoCodec they used to have 64 KiB.
constexpr size_t kLzoBlock = size_t{60} << 10;
constexpr size_t kStreamStep = size_t{64} << 10;
/// No block holds more than this many times its size.
constexpr size_t kLargestRatio = 255;

const uint8_t* unsigned_bytes(std::string_view bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }
uint8_t* unsigned_bytes(char* bytes) { return reinterpret_cast<uint8_t*>(bytes); }

uint32_t checksum(std::string_view bytes) { return zng_crc32_z(0, unsigned_bytes(bytes), bytes.size()); }

bool is_deflate(Codec codec) { return codec == Codec::kGzip || codec == Codec::kDeflate; }

DeflateHeader header_of(Codec codec, Wrapping wrapping) {
  if (wrapping == Wrapping::kAvro) return DeflateHeader::kNone;
  return wrapping == Wrapping::kHadoop && codec == Codec::kDeflate ? DeflateHeader::kZlib : DeflateHeader::kGzip;
}

std::shared_ptr<arrow::util::Codec> make_library(Codec codec) {
  return is_deflate(codec) || is_lzo(codec) ? nullptr : unwrap(arrow::util::Codec::Create(arrow_compression(codec)));
}

template <class T>
T decoded(arrow::Result<T> result) {
  if (!result.ok()) malformed("the data cannot be decompressed");
  return *result;
}

size_t snappy_length(std::string_view block) {
  ByteCursor from(block);
  size_t length = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const auto byte = static_cast<uint8_t>(take_byte(from));
    length |= size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return length;
}

}  // namespace

Compressor::Compressor(Codec codec, Wrapping wrapping, int deflate_level)
    : codec_(codec), wrapping_(wrapping), deflate_level_(deflate_level), library_(make_library(codec)) {}

void Compressor::append(std::string_view block, ByteBuffer& to) {
  if (codec_ == Codec::kNone) {
    to.append(block);
  } else if (is_deflate(codec_) || codec_ == Codec::kBzip2 ||
             (wrapping_ == Wrapping::kHadoop && is_block_codec(codec_))) {
    continue_stream(block, to);
    end_stream(to);
  } else {
    append_bare(block, to);
    if (wrapping_ == Wrapping::kAvro && codec_ == Codec::kSnappy) to.commit(store_big(to.reserve(4), checksum(block)));
  }
}

void Compressor::append_bare(std::string_view block, ByteBuffer& to) {
  if (is_lzo(codec_)) {
    lzo::compress(block, to);
    return;
  }
  const int64_t room = library_->MaxCompressedLen(std::ssize(block), unsigned_bytes(block));
  char* start = to.reserve(room);
  to.commit(start + unwrap(library_->Compress(std::ssize(block), unsigned_bytes(block), room, unsigned_bytes(start))));
}

void Compressor::continue_stream(std::string_view piece, ByteBuffer& to) {
  if (codec_ == Codec::kNone) {
    to.append(piece);
    return;
  }
  if (!is_block_codec(codec_) && !stream_)
    stream_ =
        library_ ? unwrap(library_->MakeCompressor()) : make_deflater(header_of(codec_, wrapping_), deflate_level_);
  if (codec_ == Codec::kLzop && std::exchange(stream_is_empty_, false)) lzop::append_header(to);
  while (!piece.empty()) {
    stream_is_empty_ = false;
    if (stream_) {
      char* start = to.reserve(kStreamStep);
      const auto step =
          unwrap(stream_->Compress(std::ssize(piece), unsigned_bytes(piece), kStreamStep, unsigned_bytes(start)));
      to.commit(start + step.bytes_written);
      piece.remove_prefix(step.bytes_read);
    } else if (codec_ == Codec::kLzop) {
      lzop::append_block(piece.substr(0, kHadoopBlock), to);
      piece.remove_prefix(std::min(piece.size(), kHadoopBlock));
    } else {
      const std::string_view block = piece.substr(0, codec_ == Codec::kLzo ? kLzoBlock : kHadoopBlock);
      to.commit(store_big<uint32_t>(to.reserve(8), block.size()) + 4);
      const size_t start = to.size();
      append_bare(block, to);
      store_big<uint32_t>(to.data() + start - 4, to.size() - start);
      piece.remove_prefix(block.size());
    }
  }
}

void Compressor::end_stream(ByteBuffer& to) {
  continue_stream({}, to);
  if (codec_ == Codec::kLzop || (is_block_codec(codec_) && stream_is_empty_))
    to.commit(store_big<uint32_t>(to.reserve(4), 0));
  stream_is_empty_ = true;
  while (stream_) {
    char* start = to.reserve(kStreamStep);
    const auto step = unwrap(stream_->End(kStreamStep, unsigned_bytes(start)));
    to.commit(start + step.bytes_written);
    if (!step.should_retry) stream_.reset();
  }
}

Decompressor::Decompressor(Codec codec, Wrapping wrapping)
    : codec_(codec), wrapping_(wrapping), library_(make_library(codec)) {
  if (is_deflate(codec)) stream_ = make_inflater(header_of(codec, wrapping));
  if (library_ && !is_block_codec(codec)) stream_ = unwrap(library_->MakeDecompressor());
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
  const size_t written =
      is_lzo(codec_)
          ? lzo::decompress(block, {start, room})
          : decoded(library_->Decompress(std::ssize(block), unsigned_bytes(block), room, unsigned_bytes(start)));
  to.commit(start + written);
  return written;
}

size_t Decompressor::continue_stream(std::string_view& from, std::span<char> to) {
  if (stream_->IsFinished()) check(stream_->Reset());
  const auto step =
      decoded(stream_->Decompress(std::ssize(from), unsigned_bytes(from), std::ssize(to), unsigned_bytes(to.data())));
  if (step.bytes_read == 0 && step.bytes_written == 0 && !stream_->IsFinished())
    malformed("the compressed data ends early");
  from.remove_prefix(step.bytes_read);
  return step.bytes_written;
}

bool Decompressor::at_boundary() const {
  return stream_ ? stream_->IsFinished() : block_left_ == 0 && lzop_.at_boundary();
}

}  // namespace ladle
