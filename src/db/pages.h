#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "db/cells.h"

/// Reading a table from images of its pages, which spares the server nearly all of its work.
namespace ladle::db {

struct PageRange {
  /// Beyond the last page of any table.
  static constexpr int64_t kOpen = 0xFFFF'FFFF;
  int64_t first = 0;
  int64_t end = kOpen;
};

/// One table, as one connection's snapshot sees it. It must not outlive the connection, nor the fetches.
class PageReader {
 public:
  virtual ~PageReader() = default;

  /// As of some moment after the snapshot.
  virtual int64_t pages() const = 0;
  /// As Connection::read: the rows that a SELECT of these pages would give, in its order and with its values.
  virtual void read(PageRange range, LossLog& losses, const BatchHandler& handler) = 0;
  /// After the last read: throws if the table's name has come to mean another.
  virtual void finish() = 0;
};

/// A Connection that has begun its snapshot may also be this.
class PagedConnection {
 public:
  virtual ~PagedConnection() = default;

  /// Otherwise the user must ask for it.
  virtual bool reads_pages_unasked() const { return false; }
  /// `table` is quoted, and `select` is the statement for `fetches` up to its FROM. Returns null unless the pages of
  /// this table can be decoded exactly.
  virtual std::unique_ptr<PageReader> open_pages(const std::string& table, const std::string& select,
                                                 std::span<const Fetch> fetches) = 0;
};

}  // namespace ladle::db
