#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

namespace ladle {

static_assert(std::endian::native == std::endian::little);

using Int128 = __int128;
using UInt128 = unsigned __int128;

template <class T>
T load_little(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
T load_big(const char* from) {
  return std::byteswap(load_little<T>(from));
}

template <class T>
char* store_little(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <class T>
char* store_big(char* to, T value) {
  return store_little(to, std::byteswap(value));
}

inline char* put(char* to, std::string_view bytes) { return std::ranges::copy(bytes, to).out; }

/// Seven bits to a byte, the lowest first.
template <class Unsigned>
char* put_varint(char* to, Unsigned value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to = static_cast<char>(value);
  return to + 1;
}

/// Undoes it, on the bytes that `next` returns. Nothing if the number has more than 64 bits.
template <class Next>
std::optional<uint64_t> read_varint(Next next) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(next());
    if (shift == 63 && byte > 1) return std::nullopt;
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

/// Numbers near zero, of either sign, become small ones.
constexpr uint64_t zigzag(int64_t value) { return (static_cast<uint64_t>(value) << 1) ^ (value >> 63); }
constexpr UInt128 zigzag(Int128 value) { return (static_cast<UInt128>(value) << 1) ^ (value >> 127); }

/// Spare bytes after every buffer of values, so that short values can be moved in one fixed-size step.
inline constexpr size_t kPadding = 32;

/// As `put`, but may read and write up to kPadding bytes past the end.
inline char* put_padded(char* to, std::string_view bytes) {
  if (bytes.size() <= kPadding) [[likely]] {
    std::memcpy(to, bytes.begin(), kPadding);
  } else {
    std::memcpy(to, bytes.begin(), bytes.size());
  }
  return to + bytes.size();
}

/// Growing, padded bytes that, unlike a string's, are not cleared before they are written.
class ByteBuffer {
 public:
  /// Returns room for `bytes` more. They count once `commit` is told where the writing ended.
  char* reserve(size_t bytes) {
    if (size_ + bytes + kPadding > capacity_) [[unlikely]]
      grow(size_ + bytes + kPadding);
    return data_.get() + size_;
  }
  void commit(const char* end) { size_ = end - data_.get(); }
  void append(std::string_view bytes) { commit(put(reserve(bytes.size()), bytes)); }
  void clear() { size_ = 0; }
  void drop_front(size_t bytes) {
    size_ -= bytes;
    if (bytes > 0) std::memmove(data_.get(), data_.get() + bytes, size_);
  }

  char* data() { return data_.get(); }
  std::string_view view() const { return {data_.get(), size_}; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }

 private:
  [[gnu::noinline]] void grow(size_t needed) {
    const size_t capacity = std::max(needed, capacity_ + (capacity_ / 2));
    // It moves a large buffer's pages instead of copying them, so that the bytes are never held twice.
    void* const larger = std::realloc(data_.get(), capacity);
    if (larger == nullptr) throw std::bad_alloc();
    std::ignore = data_.release();
    data_.reset(static_cast<char*>(larger));
    capacity_ = capacity;
  }

  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<char, Free> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace ladle
