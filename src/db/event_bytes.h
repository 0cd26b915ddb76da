#pragma once

#include <cstdint>
#include <ranges>
#include <string_view>

#include "core/bytes.h"
#include "core/error.h"

namespace ladle::db {

[[noreturn, gnu::cold]] inline void fail_malformed_event() {
  fail(ErrorKind::kData, "The database's log has a malformed event. To go on after it, use --reload '*'.");
}

/// Takes an event of a log apart from its front. Reading past its end throws a data Error.
class EventBytes {
 public:
  explicit EventBytes(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(size_t count) {
    if (count > rest_.size()) [[unlikely]]
      fail_malformed_event();
    const std::string_view taken(rest_.begin(), count);
    rest_.remove_prefix(count);
    return taken;
  }
  /// Without its NUL.
  std::string_view take_string() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  uint8_t byte() { return take(1).front(); }
  template <class T>
  T little() {
    return load_little<T>(take(sizeof(T)).begin());
  }
  template <class T>
  T big() {
    return std::byteswap(little<T>());
  }

  /// An unsigned number of up to eight bytes.
  uint64_t little(size_t bytes) {
    uint64_t value = 0;
    for (const unsigned char each : take(bytes) | std::views::reverse) value = (value << 8) | each;
    return value;
  }
  uint64_t big(size_t bytes) {
    uint64_t value = 0;
    for (const unsigned char each : take(bytes)) value = (value << 8) | each;
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace ladle::db
