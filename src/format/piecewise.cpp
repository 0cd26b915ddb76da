#include "format/piecewise.h"

#include <zlib-ng.h>

#include "core/error.h"
#include "format/compressor.h"
#include "format/deflate.h"

namespace ladle {
namespace {

using namespace std::string_view_literals;

/// RFC 1950 or 1952 around stretches of deflate.
class DeflatePieces final : public Piecewise {
 public:
  explicit DeflatePieces(const FormatOptions& options)
      : is_gzip_(options.codec == Codec::kGzip), level_(options.deflate_level), checksum_(is_gzip_ ? 0 : 1) {}

  Piece compress(std::string_view plain) const override {
    const auto* bytes = reinterpret_cast<const uint8_t*>(plain.begin());
    Piece piece{.plain_size = plain.size(),
                .checksum = is_gzip_ ? zng_crc32_z(0, bytes, plain.size()) : zng_adler32_z(1, bytes, plain.size())};
    append_deflated(plain, Compression::kDeflate, level_, false, piece.bytes);
    return piece;
  }

  void start(ByteBuffer& to) override { to.append(is_gzip_ ? "\x1F\x8B\x08\0\0\0\0\0\0\x03"sv : "\x78\x9C"sv); }
  void join(const Piece& piece, ByteBuffer& to) override {
    to.append(piece.bytes.view());
    const auto size = static_cast<int64_t>(piece.plain_size);
    checksum_ = (is_gzip_ ? zng_crc32_combine : zng_adler32_combine)(checksum_, piece.checksum, size);
    size_ += piece.plain_size;
  }
  void end(ByteBuffer& to) override {
    to.append("\x03\0"sv);  // A last block that is empty.
    char* const trailer = to.reserve(8);
    to.commit(is_gzip_ ? store_little(store_little(trailer, checksum_), size_) : store_big(trailer, checksum_));
  }

 private:
  bool is_gzip_;
  std::optional<int> level_;
  uint32_t checksum_;
  uint32_t size_ = 0;
};

/// A piece is a stream of one block. The blocks do not end on bytes, so they are joined bit by bit.
class Bzip2Pieces final : public Piecewise {
 public:
  // A block takes 900,000 bytes less a few, and its first step can turn four into five.
  size_t piece_bytes() const override { return 719'000; }

  Piece compress(std::string_view plain) const override {
    Piece piece;
    Compressor(Codec::kBzip2).append(plain, piece.bytes);
    piece.checksum = load_big<uint32_t>(piece.bytes.data() + kHeader.size() + (kMarkBits / 8));
    return piece;
  }

  void start(ByteBuffer& to) override { to.append(kHeader); }
  void join(const Piece& piece, ByteBuffer& to) override {
    const std::string_view block = piece.bytes.view().substr(kHeader.size());
    const size_t bits = (8 * block.size()) - trailer_bits(block, piece.checksum);
    for (const char byte : block.substr(0, bits / 8)) put_bits(static_cast<uint8_t>(byte), 8, to);
    put_bits(static_cast<uint8_t>(block[bits / 8]) >> (8 - (bits % 8)), bits % 8, to);
    checksum_ = std::rotl(checksum_, 1) ^ piece.checksum;
  }
  void end(ByteBuffer& to) override {
    put_bits(kEndMark, kMarkBits, to);
    put_bits(checksum_, 32, to);
    put_bits(0, 7, to);
  }

 private:
  static constexpr std::string_view kHeader = "BZh9";
  static constexpr uint64_t kEndMark = 0x177245385090;
  static constexpr size_t kMarkBits = 48;

  // The end mark, the checksum, which for one block is that block's, and zeros up to a whole byte.
  static size_t trailer_bits(std::string_view block, uint32_t checksum) {
    const auto last = load_big<UInt128>(block.end() - sizeof(UInt128));
    const UInt128 trailer = (UInt128{kEndMark} << 32) | checksum;
    for (size_t zeros = 0; zeros < 8; ++zeros) {
      if ((last >> zeros) << kMarkBits == trailer << kMarkBits) return kMarkBits + 32 + zeros;
    }
    fail(ErrorKind::kInternal, "bzip2 did not make one block of a piece.");
  }

  void put_bits(uint64_t value, size_t count, ByteBuffer& to) {
    bits_ = (bits_ << count) | value;
    for (bit_count_ += count; bit_count_ >= 8; bit_count_ -= 8)
      to.commit(store_little(to.reserve(1), static_cast<uint8_t>(bits_ >> (bit_count_ - 8))));
  }

  uint32_t checksum_ = 0;
  uint64_t bits_ = 0;
  size_t bit_count_ = 0;
};

class BlockPieces final : public Piecewise {
 public:
  explicit BlockPieces(Codec codec) : codec_(codec) {}

  Piece compress(std::string_view plain) const override {
    Piece piece;
    append_hadoop_blocks(codec_, plain, piece.bytes);
    return piece;
  }

  void start(ByteBuffer& to) override {
    if (codec_ == Codec::kLzop) lzop::append_header(to);
  }
  void join(const Piece& piece, ByteBuffer& to) override {
    to.append(piece.bytes.view());
    is_empty_ = false;
  }
  void end(ByteBuffer& to) override { end_hadoop_blocks(codec_, is_empty_, to); }

 private:
  Codec codec_;
  bool is_empty_ = true;
};

}  // namespace

std::unique_ptr<Piecewise> make_piecewise(const FormatOptions& options) {
  if (is_block_codec(options.codec)) return std::make_unique<BlockPieces>(options.codec);
  if (options.codec == Codec::kBzip2) return std::make_unique<Bzip2Pieces>();
  return std::make_unique<DeflatePieces>(options);
}

}  // namespace ladle
