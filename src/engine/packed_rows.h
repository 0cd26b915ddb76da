#pragma once

#include <string_view>
#include <vector>

#include "types/array.h"

namespace ladle {

/// Rows as bytes, for holding them in a file of our own. Only the same release reads them back, with the same columns.
/// Thread-safe.
class PackedRows {
 public:
  explicit PackedRows(Schema columns);

  /// Adds the row's record to `records`.
  void pack(const Batch& batch, int64_t row, ByteBuffer& records) const;
  /// Takes any number of whole records.
  Batch unpack(std::string_view records) const;

 private:
  Schema columns_;
  std::vector<size_t> widths_;
};

}  // namespace ladle
