#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "format/cursor.h"
#include "format/limits.h"
#include "types/array.h"
#include "types/loss.h"

/// Turns binary rows into batches.
namespace ladle {

/// The place in a batch that the value being decoded goes to.
struct Cell {
  ArrayBuilder* builder;
  int64_t row;
  ColumnLosses losses;
  /// Counts the variable-length values of the batch.
  size_t bytes;
  /// The size of the input that the row is taken from, which bounds what it may expand to.
  int64_t stored;

  /// T is the type that column.h gives for the column's Kind.
  template <class T>
  void set(T value) const {
    store_little(builder->values() + (row * sizeof(T)), value);
  }
  /// `value` must be padded.
  void set_padded(std::string_view value) {
    builder->end_value(row, put_padded(builder->begin_value(row, value.size()), value));
    bytes += value.size();
  }
  /// For a value that was made from the row's bytes, and may be far longer than they are.
  void set_bytes(std::string_view value) {
    builder->set_bytes(row, value);
    bytes += value.size();
    check_expansion(bytes, stored);
  }
  void set_null() const { builder->set_null(row); }
  void drop(const Misfit& misfit) const {
    losses.report(row, misfit);
    set_null();
  }
};

/// Takes a value from padded bytes, or throws Malformed.
using CellDecoder = std::function<void(ByteCursor&, Cell&)>;

/// Hands on batches of bounded size, whose strings it has checked. All that it is given must outlive it.
class RowDecoder {
 public:
  RowDecoder(const Schema& schema, const std::vector<CellDecoder>& decoders, LossLog& losses,
             const BatchHandler& handler);

  void take_row(ByteCursor& from);
  /// Hands on the rows that are still held.
  void flush();

 private:
  void start_batch();

  const Schema& schema_;
  const std::vector<CellDecoder>& decoders_;
  const BatchHandler& handler_;
  int64_t batch_rows_;
  std::vector<ArrayBuilder> builders_;
  /// Each column's bytes in the last batch, as a guess for the next.
  std::vector<size_t> expected_bytes_;
  Cell cell_;
};

}  // namespace ladle
