#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "db/cells.h"

/// The layout of a table's page on a little-endian server that aligns to 8 bytes, apart from any connection.
namespace ladle::db::postgres {

inline constexpr size_t kHeapPageBytes = 8192;
/// Each takes a line pointer and a header, after the page's own header.
inline constexpr size_t kMostTuplesOnPage = (kHeapPageBytes - 24) / (4 + 24);

/// One of a table's columns, as pg_attribute describes it.
struct HeapAttribute {
  /// -1 for a value that starts with its own length.
  int16_t length;
  /// 1, 2, 4 or 8.
  uint8_t alignment;
  /// The column of the result that it fills, if any.
  std::optional<size_t> column;
};

/// Where a page's cells go. Column `c` starts at `first + c * stride`, and has room for kMostTuplesOnPage.
struct PageCells {
  Cell* first;
  size_t stride;
  /// Added to each offset within the page.
  uint32_t origin;
};

/// Finds the values of the page's rows, without their length headers, and returns how many rows there are.
///
/// It returns nothing, and the cells mean nothing, unless the page is marked as visible to every snapshot and each row
/// holds exactly these attributes, uncompressed and in place. `page` may be any bytes: nothing outside it is read, and
/// no cell points outside it.
std::optional<size_t> locate_heap_values(std::string_view page, std::span<const HeapAttribute> attributes,
                                         PageCells cells);

}  // namespace ladle::db::postgres
