#pragma once

#include <string>
#include <string_view>

#include "core/bytes.h"

namespace ladle::codegen {

/// Reads bytes in memory as Java's DataInput does. Reading past their end throws a data Error.
class DataInput {
 public:
  /// `what` names the bytes at the start of a message: "The jar 'a.jar'".
  DataInput(std::string_view bytes, std::string what) : bytes_(bytes), what_(std::move(what)) {}

  std::string_view take(size_t count);
  uint8_t u8() { return take(1).front(); }
  uint16_t u16() { return load_big<uint16_t>(take(2).begin()); }
  uint32_t u32() { return load_big<uint32_t>(take(4).begin()); }
  /// A length and Java's modified UTF-8, as UTF-8.
  std::string utf();

  size_t offset() const { return offset_; }

  [[noreturn]] void corrupt() const;

 private:
  std::string_view bytes_;
  std::string what_;
  size_t offset_ = 0;
};

}  // namespace ladle::codegen
