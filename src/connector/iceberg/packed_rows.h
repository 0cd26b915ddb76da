#pragma once

#include <string_view>
#include <vector>

#include "types/array.h"

namespace ladle::iceberg {

/// Rows as bytes for this process's own temporary files, and back with every bit. For one thread.
class PackedRows {
 public:
  /// `columns` must outlive it.
  explicit PackedRows(const Schema& columns);

  /// It lasts until the next call.
  std::string_view pack(const Batch& batch, int64_t row);
  /// Each of `rows` came from `pack`.
  Batch unpack(std::vector<const char*> rows) const;

 private:
  const Schema& columns_;
  std::vector<size_t> widths_;
  ByteBuffer bytes_;
};

}  // namespace ladle::iceberg
