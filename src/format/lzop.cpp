#include "format/lzop.h"

#include <zlib-ng.h>

#include <optional>

#include "format/cursor.h"
#include "format/lzo.h"

namespace ladle::lzop {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kLzopMagic = "\x89LZO\0\r\n\x1A\n"sv;
// The versions of lzop, of its library and of the oldest reader; the method LZO1X-1 and its level; the flags for Unix
// and kAdlerOfPlain; the mode 644; no time and no name.
constexpr std::string_view kOurHeader = "\x10\x10\x20\x30\x09\x40\1\5\3\0\0\1\0\0\x81\xA4\0\0\0\0\0\0\0\0\0"sv;
constexpr uint16_t kFirstWithLevel = 0x0940;
constexpr size_t kLargestLzopBlock = size_t{64} << 20;

enum Flag : uint16_t {
  kAdlerOfPlain = 0x1,
  kAdlerOfPacked = 0x2,
  kExtraField = 0x40,
  kCrcOfPlain = 0x100,
  kCrcOfPacked = 0x200,
  kMultipart = 0x400,
  kFiltered = 0x800,
  kCrcOfHeader = 0x1000,
};

uint32_t sum_of(std::string_view bytes, bool is_crc) {
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  return is_crc ? zng_crc32_z(0, start, bytes.size()) : zng_adler32_z(1, start, bytes.size());
}

uint32_t take_word(const Reader::Take& take) { return load_big<uint32_t>(take(4).begin()); }

struct Sums {
  Sums(const Reader::Take& take, bool has_adler, bool has_crc) {
    if (has_adler) adler = take_word(take);
    if (has_crc) crc = take_word(take);
  }

  void check(std::string_view bytes) const {
    if ((adler && *adler != sum_of(bytes, false)) || (crc && *crc != sum_of(bytes, true)))
      malformed("a checksum is wrong");
  }

  std::optional<uint32_t> adler;
  std::optional<uint32_t> crc;
};

}  // namespace

void append_header(ByteBuffer& to) {
  to.append(kLzopMagic);
  to.append(kOurHeader);
  to.commit(store_big(to.reserve(4), sum_of(kOurHeader, false)));
}

void append_block(std::string_view block, ByteBuffer& to) {
  char* const lengths = store_big<uint32_t>(to.reserve(12), block.size());
  to.commit(store_big(lengths + 4, sum_of(block, false)));
  const size_t start = to.size();
  lzo::compress(block, to);
  // Equal lengths say that the block is stored as it is.
  if (to.size() - start >= block.size()) to.commit(put(to.data() + start, block));
  store_big<uint32_t>(to.data() + start - 8, to.size() - start);
}

void Reader::take_header(const Take& take) {
  if (take(kLzopMagic.size() - 4) != kLzopMagic.substr(4)) malformed("it does not start as lzop's files do");
  std::string header;
  const auto next = [&](int64_t bytes) {
    header += take(bytes);
    return &header[header.size() - bytes];
  };
  const bool is_recent = load_big<uint16_t>(next(4)) >= kFirstWithLevel;
  const char method = is_recent ? next(4)[2] : *next(1);
  flags_ = load_big<uint32_t>(next(4));
  if (method < 1 || method > 3 || (flags_ & (kMultipart | kFiltered)) != 0)
    malformed("it uses a method or a filter of lzop that Hadoop lacks too");
  next(is_recent ? 12 : 8);
  next(static_cast<uint8_t>(*next(1)));
  const bool has_crc = (flags_ & kCrcOfHeader) != 0;
  Sums(take, !has_crc, has_crc).check(header);
  if ((flags_ & kExtraField) != 0) take(int64_t{take_word(take)} + 4);
  is_open_ = true;
}

void Reader::take_piece(const Take& take, ByteBuffer& to) {
  const size_t size = take_word(take);
  if (!is_open_ && size == load_big<uint32_t>(kLzopMagic.begin())) {
    take_header(take);
    return;
  }
  if (size == 0) {
    *this = {};
    return;
  }
  const size_t packed_size = take_word(take);
  // No block holds more than 255 times its size.
  if (size > std::min(kLargestLzopBlock, 256 * packed_size) || packed_size > size)
    malformed("a block of {} bytes declares that it holds {}", packed_size, size);
  const uint32_t packed_flags = packed_size < size ? flags_ : 0;
  const Sums of_plain(take, (flags_ & kAdlerOfPlain) != 0, (flags_ & kCrcOfPlain) != 0);
  const Sums of_packed(take, (packed_flags & kAdlerOfPacked) != 0, (packed_flags & kCrcOfPacked) != 0);
  const std::string_view packed = take(static_cast<int64_t>(packed_size));
  of_packed.check(packed);
  char* const start = to.reserve(size);
  if (packed_size == size) {
    put(start, packed);
  } else if (lzo::decompress(packed, {start, size}) != size) {
    malformed("a block of LZO holds fewer bytes than it declares");
  }
  of_plain.check({start, size});
  to.commit(start + size);
}

}  // namespace ladle::lzop
