#include "format/lzo.h"

#include <array>

#include "format/cursor.h"

// A block is a series of instructions. Each copy ends in two bits that count up to three literals after it; more
// literals take an instruction of their own.
//
//   1LLDDDSS H, 01LDDDSS H   copy 3 to 8 bytes from within 2 KiB
//   001LLLLL ... DDDD..SS    copy from within 16 KiB
//   0001HLLL ... DDDD..SS    copy from within 48 KiB, or the end of the block
//   0000LLLL ...             after a copy with no literals: 4 or more literals
//   0000DDSS H               after 1 to 3 literals: copy 2 bytes; after more: copy 3 bytes from 2 to 3 KiB back
namespace ladle::lzo {
namespace {

constexpr size_t kNear = 0x800;
constexpr size_t kMiddle = 0x4000;
constexpr size_t kFar = 0xBFFF;
constexpr size_t kLongestNear = 8;
// As the first byte of a block, a value above this counts literals.
constexpr size_t kOpening = 17;
constexpr int kHashBits = 14;
constexpr std::string_view kEndOfBlock{"\x11\0\0", 3};

// A count that its bits cannot hold goes on in further bytes, of which each zero stands for 255.
char* put_count(char* to, uint8_t instruction, size_t count, size_t most) {
  *to++ = static_cast<char>(instruction | (count <= most ? count : 0));
  if (count <= most) return to;
  for (count -= most; count > 255; count -= 255) *to++ = 0;
  *to++ = static_cast<char>(count);
  return to;
}

char* put_literals(char* to, std::string_view literals, bool opens_block) {
  const size_t count = literals.size();
  if (opens_block && count > 0 && count <= 255 - kOpening) {
    *to++ = static_cast<char>(kOpening + count);
  } else if (count > 3) {
    to = put_count(to, 0, count - 3, 15);
  } else if (count > 0) {
    to[-2] = static_cast<char>(to[-2] | count);
  }
  return to;
}

char* put_copy(char* to, size_t length, size_t distance) {
  if (length <= kLongestNear && distance <= kNear) {
    const size_t back = distance - 1;
    return store_little(to, static_cast<uint16_t>(((length - 1) << 5) | ((back & 7) << 2) | ((back >> 3) << 8)));
  }
  if (distance <= kMiddle)
    return store_little(put_count(to, 0x20, length - 2, 31), static_cast<uint16_t>((distance - 1) << 2));
  const size_t back = distance - kMiddle;
  return store_little(put_count(to, 0x10 | ((back >> 11) & 8), length - 2, 7), static_cast<uint16_t>(back << 2));
}

size_t common_length(const char* at, const char* earlier, const char* end) {
  const char* const start = at;
  for (; at + 8 <= end; at += 8, earlier += 8) {
    if (const uint64_t differing = load_little<uint64_t>(at) ^ load_little<uint64_t>(earlier))
      return at - start + (std::countr_zero(differing) / 8);
  }
  return std::mismatch(at, end, earlier).first - start;
}

class Decoder {
 public:
  Decoder(std::string_view block, std::span<char> to) : from_(block), to_(to) {}

  size_t run() {
    size_t instruction = byte();
    if (instruction > kOpening) {
      copy_literals(instruction - kOpening);
      instruction = byte();
    }
    while (follow(instruction)) instruction = byte();
    if (from_.left() > 0) malformed("a block of LZO goes on after its end");
    return done_;
  }

 private:
  size_t byte() { return static_cast<uint8_t>(take_byte(from_)); }

  size_t count(size_t instruction, size_t most) {
    if ((instruction & most) != 0) return instruction & most;
    for (size_t total = most;; total += 255) {
      if (const size_t last = byte()) return total + last;
    }
  }

  // Returns false at the end of the block.
  bool follow(size_t instruction) {
    if (instruction >= 0x40) {
      copy((instruction >> 5) + 1, (byte() << 3) + ((instruction >> 2) & 7) + 1, instruction);
    } else if (instruction >= 0x10) {
      const bool is_far = instruction < 0x20;
      const size_t length = count(instruction, is_far ? 7 : 31) + 2;
      const size_t word = load_little<uint16_t>(from_.take(2).begin());
      const size_t distance = (word >> 2) + (is_far ? kMiddle + ((instruction & 8) << 11) : 1);
      if (is_far && distance == kMiddle) return false;
      copy(length, distance, word);
    } else if (literals_ == 0) {
      copy_literals(count(instruction, 15) + 3);
    } else {
      const size_t distance = (byte() << 2) + (instruction >> 2) + 1;
      literals_ <= 3 ? copy(2, distance, instruction) : copy(3, distance + kNear, instruction);
    }
    return true;
  }

  char* claim(size_t bytes) {
    if (bytes > to_.size() - done_) malformed("a block of LZO holds more bytes than it declares");
    return to_.data() + std::exchange(done_, done_ + bytes);
  }

  void copy_literals(size_t count) {
    literals_ = count;
    const std::string_view literals = from_.take(static_cast<int64_t>(count));
    std::cmp_less(from_.left(), kPadding) ? put(claim(count), literals) : put_padded(claim(count), literals);
  }

  void copy(size_t length, size_t distance, size_t last_bits) {
    if (distance > done_) malformed("a block of LZO copies from before its start");
    char* to = claim(length);
    const char* from = to - distance;
    if (distance >= 8) {
      for (size_t i = 0; i < length; i += 8) store_little(to + i, load_little<uint64_t>(from + i));
    } else {
      for (size_t i = 0; i < length; ++i) to[i] = from[i];
    }
    copy_literals(last_bits & 3);
  }

  ByteCursor from_;
  std::span<char> to_;
  size_t done_ = 0;
  size_t literals_ = 0;  // That the last instruction ended with.
};

}  // namespace

void compress(std::string_view block, ByteBuffer& to) {
  // The low bits of the last place at which four bytes with that hash stood.
  std::array<uint16_t, size_t{1} << kHashBits> places{};
  char* out = to.reserve(block.size() + (block.size() / 16) + 64);
  const char* const start = block.begin();
  size_t written = 0;
  for (size_t at = 1; at + kPadding < block.size();) {
    const auto four = load_little<uint32_t>(start + at);
    uint16_t& place = places[(four * 0x9E3779B1U) >> (32 - kHashBits)];
    const size_t distance = static_cast<uint16_t>(at - std::exchange(place, static_cast<uint16_t>(at)));
    if (distance - 1 >= std::min(at, kFar) || load_little<uint32_t>(start + at - distance) != four) {
      // The longer nothing has matched, the less is tried.
      at += 1 + ((at - written) >> 5);
      continue;
    }
    const std::string_view literals(start + written, at - written);
    const size_t length = 4 + common_length(start + at + 4, start + at + 4 - distance, block.end());
    out = put_copy(put_padded(put_literals(out, literals, written == 0), literals), length, distance);
    written = at += length;
  }
  const std::string_view rest = block.substr(written);
  to.commit(put(put(put_literals(out, rest, written == 0), rest), kEndOfBlock));
}

size_t decompress(std::string_view block, std::span<char> to) { return Decoder(block, to).run(); }

}  // namespace ladle::lzo
