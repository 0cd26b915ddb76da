#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/array.h"
#include "types/loss.h"

/// Rows become columns in two steps: a driver notes where each value lies in the bytes it received, and then each
/// column's decoder runs one tight loop over its own values. Decoders never touch a connection.
namespace ladle::db {

struct Cell {
  static constexpr int32_t kNull = -1;
  uint32_t offset;
  int32_t size;
};

/// One column's undecoded values. Each is followed by at least kPadding readable bytes.
class Cells {
 public:
  Cells(const char* base, std::span<const Cell> cells) : base_(base), cells_(cells) {}

  int64_t size() const { return std::ssize(cells_); }
  bool is_null(int64_t row) const { return cells_[row].size < 0; }
  std::string_view operator[](int64_t row) const {
    return {base_ + cells_[row].offset, static_cast<size_t>(cells_[row].size)};
  }
  /// As null_bits in array.h.
  uint64_t null_bits(int64_t first, int count) const;
  size_t total_bytes() const;

 private:
  const char* base_;
  std::span<const Cell> cells_;
};

/// Shared by all readers of a table, so it must be safe to call from several threads.
using Decoder = std::function<Array(const Cells&, const Column&, ColumnLosses)>;

/// Takes each value's bytes as they are.
Array decode_bytes(const Cells& cells, const Column& column, ColumnLosses losses);
/// As decode_bytes, and checks that they are UTF-8. `requested` is for bytes that the user asked to see as text.
Decoder text_decoder(bool requested = false);
/// Converts each value's text to the column's kind. One that the kind cannot hold is a misfit.
Array decode_by_converting(const Cells& cells, const Column& column, ColumnLosses losses);

/// How one column of a result is asked for and decoded. In the SQL templates, {} stands for the column.
struct Fetch {
  /// As it is delivered.
  Column column;
  Decoder decode;
  /// The driver's note of the form in which the decoder expects the values.
  uint64_t wire = 0;
  /// What to select instead of the plain column, if that would not be exact.
  std::string expression;
  /// If set, this is selected too, after all columns. It is not NULL for a value that is a `guard_misfit`.
  std::string guard;
  Misfit guard_misfit{};
};

/// The cells of the rows that will make the next batch.
class CellGrid {
 public:
  /// `fetches` must outlive the grid.
  CellGrid(std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler);

  /// Including guards.
  size_t width() const { return width_; }
  /// The bytes to gather before a flush, so that a batch stays in the processor's cache.
  size_t batch_bytes() const { return batch_bytes_; }

  /// The first cell of a new row; the cell of each further column is `stride()` after the one before.
  Cell* add_row() { return &cells_[rows_++]; }
  size_t stride() const { return stride_; }
  bool full() const { return rows_ == stride_; }

  /// Decodes the rows, whose offsets count from `base`, and hands them on. Does nothing without rows.
  void flush(const char* base);

 private:
  std::span<const Fetch> fetches_;
  LossLog& losses_;
  const BatchHandler& handler_;
  size_t width_;
  size_t batch_bytes_;
  size_t stride_;
  size_t rows_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace ladle::db
