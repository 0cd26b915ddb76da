#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "core/bytes.h"

/// The gateway's CellSet, in Protocol Buffers. Rows that follow each other make one.
namespace ladle::hbase {

struct Cell {
  /// FAMILY:QUALIFIER.
  std::string_view column;
  std::string_view value;
};

struct Row {
  std::string_view key;
  std::vector<Cell> cells;
};

void append_row(ByteBuffer& to, std::string_view key, std::span<const Cell> cells);
/// Takes what `append_row` wrote off the front of `bytes`.
Row take_row(std::string_view& bytes);

}  // namespace ladle::hbase
