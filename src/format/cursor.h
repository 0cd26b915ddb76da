#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "core/bytes.h"
#include "core/error.h"
#include "storage/file_system.h"

/// Checked reading of bytes whose lengths cannot be trusted.
namespace ladle {

/// Bytes that do not follow their format. It becomes an Error in `locating`, which knows where they are.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bytes that may follow their format, but ask for more than format/limits.h allows.
class PastLimit : public Malformed {
 public:
  using Malformed::Malformed;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void malformed(fmt::format_string<Args...> problem, Args&&... args) {
  throw Malformed(fmt::format(problem, std::forward<Args>(args)...));
}

/// Runs `decode`. If that meets Malformed bytes, throws a data Error with the value that `offset` has by then.
template <class Decode>
auto locating(const InputFile& file, const int64_t& offset, Decode decode) {
  try {
    return decode();
  } catch (const PastLimit& problem) {
    fail(ErrorKind::kData, "{} is past a limit at offset {}: {}.", file.path(), offset, problem.what());
  } catch (const Malformed& problem) {
    fail(ErrorKind::kData, "{} is truncated or corrupt at offset {}: {}.", file.path(), offset, problem.what());
  }
}

[[noreturn, gnu::cold]] void too_few_bytes(int64_t wanted, int64_t left);

/// Reads memory from front to back.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : at_(bytes.begin()), end_(bytes.end()) {}

  int64_t left() const { return end_ - at_; }
  const char* position() const { return at_; }
  std::string_view take(int64_t bytes) {
    if (static_cast<uint64_t>(bytes) > static_cast<uint64_t>(left())) [[unlikely]]
      too_few_bytes(bytes, left());
    at_ += bytes;
    return {at_ - bytes, at_};
  }

 private:
  const char* at_;
  const char* end_;
};

/// Reads a file from front to back. What it returns is padded, and lasts until the next call.
class FileCursor {
 public:
  explicit FileCursor(InputFile& file) : file_(file), size_(file.size()) {}

  int64_t offset() const { return offset_; }
  int64_t left() const { return size_ - offset_; }
  std::string_view take(int64_t bytes) {
    if (static_cast<uint64_t>(bytes) > buffer_.size() - used_) [[unlikely]]
      fill(bytes);
    const std::string_view taken(buffer_.data() + used_, bytes);
    used_ += bytes;
    offset_ += bytes;
    return taken;
  }

 private:
  void fill(int64_t bytes);

  InputFile& file_;
  int64_t size_;
  int64_t offset_ = 0;
  ByteBuffer buffer_;
  size_t used_ = 0;
};

template <class Cursor>
char take_byte(Cursor& from) {
  return from.take(1).front();
}

template <class Cursor>
bool take_boolean(Cursor& from) {
  const auto byte = static_cast<uint8_t>(take_byte(from));
  if (byte > 1) malformed("a byte that must be 0 or 1 is {}", byte);
  return byte == 1;
}

template <class Cursor>
uint64_t take_varint(Cursor& from) {
  const std::optional<uint64_t> value = read_varint([&] { return take_byte(from); });
  if (!value) malformed("a number has more than 64 bits");
  return *value;
}

template <class T, class Cursor>
T take_big(Cursor& from) {
  return load_big<T>(from.take(sizeof(T)).begin());
}

}  // namespace ladle
