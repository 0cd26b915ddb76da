#pragma once

#include <string_view>

#include "types/array.h"

namespace ladle {

/// Gives rows bytes that are equal exactly when their values are: 1.50 is 1.5, and -0.0 is 0.0. For one thread.
class RowBytes {
 public:
  explicit RowBytes(const Schema& columns);

  /// It lasts until the next call.
  std::string_view of(const Batch& batch, int64_t row);

 private:
  using Append = void (*)(const Array& values, int64_t row, ByteBuffer& to);

  std::vector<Append> appenders_;
  ByteBuffer bytes_;
};

}  // namespace ladle
