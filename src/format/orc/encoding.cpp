#include "format/orc/encoding.h"

#include <algorithm>
#include <span>

namespace ladle::orc_format {
namespace {

constexpr unsigned kDirectRun = 0x40;
constexpr unsigned kDeltaRun = 0xC0;

// The widths that are whole bytes or divide one, and their codes in a run's header.
struct Width {
  unsigned bits;
  unsigned code;
};
constexpr auto kWidths = std::to_array<Width>(
    {{1, 0}, {2, 1}, {4, 3}, {8, 7}, {16, 15}, {24, 23}, {32, 27}, {40, 28}, {48, 29}, {56, 30}, {64, 31}});

Width width_for(uint64_t all_bits) {
  return *std::ranges::lower_bound(kWidths, static_cast<unsigned>(std::bit_width(all_bits)), {}, &Width::bits);
}

char* put_run_header(char* to, unsigned kind, unsigned width_code, size_t count) {
  return store_big(to, static_cast<uint16_t>(((kind | (width_code << 1)) << 8) | (count - 1)));
}

// The highest bit first. It may write eight bytes past the end.
template <class ValueAt>
char* put_bit_packed(char* to, size_t count, unsigned width, ValueAt value_at) {
  if (width >= 8) {
    for (size_t i = 0; i < count; ++i, to += width / 8) store_big<uint64_t>(to, value_at(i) << (64 - width));
    return to;
  }
  for (size_t i = 0; i < count;) {
    uint64_t byte = 0;
    for (unsigned used = width; used <= 8 && i < count; used += width) byte |= value_at(i++) << (8 - used);
    *to++ = static_cast<char>(byte);
  }
  return to;
}

struct Steps {
  int64_t least = 0;
  int64_t greatest = 0;
};

// Nothing if the values both rise and fall, or are so large that a step could overflow.
std::optional<Steps> steps_of(std::span<const int64_t> values, uint64_t all_bits) {
  if (values.size() < 3 || all_bits >> 62 != 0) return std::nullopt;
  Steps steps{.least = values[1] - values[0], .greatest = values[1] - values[0]};
  // Readers take the direction from the first step, and a step of zero for a rise.
  const bool falls = steps.least < 0;
  for (size_t i = 2; i < values.size(); ++i) {
    const int64_t step = values[i] - values[i - 1];
    if (falls ? step > 0 : step < 0) return std::nullopt;
    steps = {.least = std::min(steps.least, step), .greatest = std::max(steps.greatest, step)};
  }
  return steps;
}

}  // namespace

Message& Message::varint(uint64_t value) {
  std::array<char, 10> digits{};
  bytes_.append(digits.data(), put_varint(digits.data(), value));
  return *this;
}

Message& Message::number(int field, uint64_t value) { return varint(uint64_t{8} * field).varint(value); }

Message& Message::real(int field, double value) {
  varint((uint64_t{8} * field) + 1).bytes_.append_range(std::bit_cast<std::array<char, 8>>(value));
  return *this;
}

Message& Message::text(int field, std::string_view bytes) {
  varint((uint64_t{8} * field) + 2).varint(bytes.size()).bytes_ += bytes;
  return *this;
}

Message& Message::numbers(int field, const std::vector<uint64_t>& values) {
  Message packed;
  for (const uint64_t value : values) packed.varint(value);
  return values.empty() ? *this : message(field, packed);
}

void ByteStream::append(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += chunking_.chunk_bytes) {
    const std::string_view piece = bytes.substr(at, chunking_.chunk_bytes);
    commit(put(reserve(piece.size()), piece));
  }
}

void ByteStream::add_position(Positions& to) const {
  if (chunking_.codec != Codec::kNone) to.push_back(packed_.size());
  to.push_back(open_.size());
}

ByteBuffer ByteStream::finish() {
  if (chunking_.codec == Codec::kNone) return std::exchange(open_, {});
  if (open_.size() > 0) pack(open_.view());
  open_.clear();
  return std::exchange(packed_, {});
}

void ByteStream::pack_whole_chunks() {
  size_t at = 0;
  for (; open_.size() - at >= chunking_.chunk_bytes; at += chunking_.chunk_bytes)
    pack(open_.view().substr(at, chunking_.chunk_bytes));
  open_.drop_front(at);
}

// A chunk starts with three bytes: twice its length, and one more if it is not compressed.
void ByteStream::pack(std::string_view chunk) {
  packed_.commit(packed_.reserve(3) + 3);
  const size_t start = packed_.size();
  Compressor(chunking_.codec, wrapping_of(chunking_.codec)).append(chunk, packed_);
  const bool stays_plain = packed_.size() - start >= chunk.size();
  if (stays_plain) packed_.commit(put(packed_.data() + start, chunk));
  const uint64_t header = (2 * (packed_.size() - start)) + (stays_plain ? 1 : 0);
  std::memcpy(packed_.data() + start - 3, &header, 3);
}

// Of the four kinds of run, short repeats and patched bases are left out: the codec finds most of what they would save.
void IntegerRuns::end_run() {
  const std::span<const int64_t> values = values_;
  if (values.empty()) return;
  const auto stored = [values, is_signed = is_signed_](size_t i) -> uint64_t {
    return is_signed ? zigzag(values[i]) : values[i];
  };
  uint64_t all_bits = 0;
  for (size_t i = 0; i < values.size(); ++i) all_bits |= stored(i);

  char* to = to_.reserve((8 * values.size()) + 32);
  if (const std::optional<Steps> steps = steps_of(values, all_bits)) {
    // The code 0 stands for a fixed step, and so no step is one bit wide.
    const Width width = width_for(std::max<int64_t>({steps->greatest, -steps->least, 2}));
    const bool is_fixed = steps->least == steps->greatest;
    to = put_run_header(to, kDeltaRun, is_fixed ? 0 : width.code, values.size());
    to = put_varint(put_varint(to, stored(0)), zigzag(values[1] - values[0]));
    const auto step = [values](size_t i) -> uint64_t { return std::abs(values[i + 2] - values[i + 1]); };
    if (!is_fixed) to = put_bit_packed(to, values.size() - 2, width.bits, step);
  } else {
    const Width width = width_for(all_bits);
    to = put_bit_packed(put_run_header(to, kDirectRun, width.code, values.size()), values.size(), width.bits, stored);
  }
  to_.commit(to);
  values_.clear();
}

void IntegerRuns::add_position(Positions& to) const {
  to_.add_position(to);
  to.push_back(0);  // The place in a run.
}

void BitRuns::add_ones(int64_t count) {
  for (; count > 0 && bits_ > 0; --count) add(true);
  bytes_.append(count / 8, '\xFF');
  for (count %= 8; count > 0; --count) add(true);
}

// A repeat of 3 to 130 bytes is its length less 3 and the byte. Up to 128 others follow their negated count.
void BitRuns::end_run(bool ends) {
  while (ends && bits_ > 0) add(false);
  const auto repeats_at = [](std::string_view bytes) {
    bytes = bytes.substr(0, 130);
    return std::min(bytes.find_first_not_of(bytes.front()), bytes.size());
  };
  char* to = to_.reserve((2 * bytes_.size()) + 2);
  for (std::string_view rest = bytes_; !rest.empty();) {
    size_t count = repeats_at(rest);
    if (count >= 3) {
      to = store_little(store_little<uint8_t>(to, count - 3), rest.front());
    } else {
      while (count < std::min<size_t>(rest.size(), 128) && repeats_at(rest.substr(count, 3)) < 3) ++count;
      to = put(store_little<uint8_t>(to, -count), rest.substr(0, count));
    }
    rest.remove_prefix(count);
  }
  to_.commit(to);
  bytes_.clear();
}

void BitRuns::add_position(Positions& to) const {
  to_.add_position(to);
  to.push_back(0);  // The place in a run.
  to.push_back(bits_);
}

}  // namespace ladle::orc_format
