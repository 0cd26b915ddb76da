#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/bytes.h"

/// The trees in which an SQLite file keeps tables that have a rowid (sqlite.org/fileformat.html).
namespace ladle::db::sqlite {

/// A database file that does not change.
struct PagedFile {
  size_t page_bytes;
  /// A page's bytes without those at its end that are reserved for extensions.
  size_t usable_bytes;
  uint32_t pages;
  /// Fills `to` from this offset, or throws.
  std::function<void(int64_t offset, std::span<char> to)> read;
};

/// Takes SQLite's kind of varint from the front of `from`. Throws a data error if `from` ends first.
uint64_t take_long_varint(std::string_view& from);
inline uint64_t take_varint(std::string_view& from) {
  if (from.empty() || static_cast<int8_t>(from.front()) < 0) [[unlikely]]
    return take_long_varint(from);
  const auto value = static_cast<uint8_t>(from.front());
  from.remove_prefix(1);
  return value;
}

[[noreturn]] void fail_damaged();

/// Every function throws a data error on pages that are not those of a table.
class TableTree {
 public:
  /// `record` is followed by kPadding readable bytes, and lasts until the call returns.
  using RowHandler = std::function<void(int64_t rowid, std::string_view record)>;

  explicit TableTree(PagedFile file) : file_(std::move(file)) {}

  /// The pages of the first level below `root` that has at least `enough`, or else its leaves, in the order of the
  /// rows.
  std::vector<uint32_t> branches(uint32_t root, size_t enough);
  /// Hands over the rows below `branches`, which are neighbours on one level.
  void scan(std::span<const uint32_t> branches, const RowHandler& handler);

 private:
  void load(uint32_t first, size_t count, ByteBuffer& to) const;
  void scan_level(std::span<const uint32_t> pages, int depth, const RowHandler& handler);
  void scan_leaf(std::string_view page, const RowHandler& handler);
  std::string_view gather_record(std::string_view cell, uint64_t size);

  PagedFile file_;
  ByteBuffer gathered_;
  ByteBuffer overflow_page_;
  /// Rowids only grow, so a damaged tree cannot give a row twice.
  Int128 last_rowid_ = 0;
};

}  // namespace ladle::db::sqlite
