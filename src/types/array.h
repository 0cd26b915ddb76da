#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/bytes.h"
#include "types/column.h"

namespace ladle {

/// Rows are told from NULLs this many at a time, since a branch for each would often be mispredicted.
inline constexpr int kBlockRows = 64;

/// `count` is from 1 to 64.
constexpr uint64_t low_bits(int count) { return ~uint64_t{0} >> (64 - count); }

/// The memory of an Array.
struct ArrayBuffers {
  ByteBuffer validity;
  ByteBuffer offsets;
  ByteBuffer values;
};

/// One column of a batch: immutable, in Arrow's layout, and read through raw pointers. Copies share the values.
/// The slot of a NULL holds zero or no bytes, and variable-length values are followed by kPadding readable bytes.
class Array {
 public:
  int64_t size() const { return size_; }
  int64_t null_count() const { return null_count_; }
  bool is_null(int64_t row) const { return null_count_ > 0 && !bit(validity_, row); }
  /// As null_bits below.
  uint64_t null_bits(int64_t first, int count) const {
    return ~load_little<uint64_t>(validity_ + (first >> 3)) & low_bits(count);
  }

  /// A bit for each row that has a value, if any is NULL.
  const char* validity() const { return validity_; }

  /// T is the type that column.h gives for the column's Kind.
  template <class T>
  T get(int64_t row) const {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return {values_ + offsets_[row], static_cast<size_t>(offsets_[row + 1] - offsets_[row])};
    } else if constexpr (std::is_same_v<T, bool>) {
      return bit(values_, row);
    } else {
      return load_little<T>(values_ + (row * sizeof(T)));
    }
  }
  std::string_view bytes(int64_t row) const { return get<std::string_view>(row); }

  /// All variable-length values, back to back, and where each starts in them (size() + 1 entries).
  std::string_view all_bytes() const { return {values_, static_cast<size_t>(offsets_[size_])}; }
  const int32_t* offsets() const { return offsets_; }
  /// All values of a fixed `width` but booleans, back to back.
  std::string_view all_values(size_t width) const { return {values_, size_ * width}; }

  /// The memory that the array keeps alive.
  size_t memory() const;

 private:
  friend class ArrayBuilder;
  static bool bit(const char* bits, int64_t index) { return ((bits[index >> 3] >> (index & 7)) & 1) != 0; }

  std::shared_ptr<const ArrayBuffers> buffers_;
  const char* validity_ = nullptr;
  const char* values_ = nullptr;
  const int32_t* offsets_ = nullptr;
  int64_t size_ = 0;
  int64_t null_count_ = 0;
};

class RowOrigin;

/// A cell of a changed row that the log left out, because it kept its value. It is NULL until it is filled.
struct Hole {
  int64_t row;
  size_t column;
  /// Which of the old rows that its source asked for has the value.
  size_t old_row;
};

/// Rows on their way from a source to a sink; each source bounds a batch's bytes.
struct Batch {
  int64_t rows = 0;
  std::vector<Array> columns;
  /// May be null.
  std::shared_ptr<const RowOrigin> origin;
  /// The rows name old ones to delete, so only their keys count. Such batches come before all others.
  bool deletes = false;
  /// By row. No sink gets any.
  std::vector<Hole> holes;

  size_t memory() const;
};

using BatchHandler = std::function<void(Batch)>;

/// The bytes that one value of a fixed-width column takes while it is built; 0 for variable-length kinds.
size_t value_width(const Column& column);

/// Fills one Array, whose rows are known beforehand. Each row is given once: variable-length values in order.
class ArrayBuilder {
 public:
  /// `column` must outlive it. `expected_bytes` sizes the first buffer for variable-length values.
  ArrayBuilder(const Column& column, int64_t rows, size_t expected_bytes = 0);
  ArrayBuilder(Column&& column, int64_t rows, size_t expected_bytes = 0) = delete;

  void set_null(int64_t row) {
    validity_[row >> 3] = static_cast<char>(validity_[row >> 3] & ~(1 << (row & 7)));
    ++null_count_;
    if (offsets_ != nullptr) offsets_[row + 1] = offsets_[row];
  }

  /// Gives the NULLs of a block, as null_bits has them, before its other rows. Each variable-length value of the block
  /// then needs `follow`, and the block `close_gaps`.
  void set_nulls(int64_t first, int count, uint64_t bits);
  /// The value of `row` starts where that before `gap`, the first of any NULLs before it, ended.
  void follow(int64_t gap, int64_t row) { offsets_[row] = offsets_[gap]; }
  void close_gaps(int64_t first, int count);

  /// Fixed-width values are stored straight into this, zero for NULL.
  char* values() { return values_; }

  /// Returns padded room for up to `bytes` of the value of `row`. Throws if the column would pass 2 GiB in one batch.
  char* begin_value(int64_t row, size_t bytes) {
    const size_t used = offsets_[row];
    if (used + bytes > capacity_) [[unlikely]]
      grow(used + bytes);
    return values_ + used;
  }
  void end_value(int64_t row, const char* end) { offsets_[row + 1] = static_cast<int32_t>(end - values_); }
  void set_bytes(int64_t row, std::string_view bytes) { end_value(row, put(begin_value(row, bytes.size()), bytes)); }

  /// Ends the builder's use. `rows` may be fewer than it was made for.
  Array finish(int64_t rows);
  Array finish() { return finish(rows_); }

 private:
  void grow(size_t needed);

  const Column& column_;
  int64_t rows_;
  int64_t null_count_ = 0;
  size_t capacity_ = 0;
  std::shared_ptr<ArrayBuffers> buffers_ = std::make_shared<ArrayBuffers>();
  char* validity_ = nullptr;
  int32_t* offsets_ = nullptr;
  char* values_ = nullptr;
};

Array all_null(const Column& column, int64_t rows);

/// A copy of some of the rows, in the order given, that still know their origin.
Batch take_rows(const Schema& schema, const Batch& batch, std::span<const int64_t> rows);

/// A bit for each of the `count` rows from `first`, a multiple of kBlockRows, that is NULL.
template <class Input>
uint64_t null_bits(const Input& input, int64_t first, int count) {
  if constexpr (requires { input.null_bits(first, count); }) {
    return input.null_bits(first, count);
  } else {
    uint64_t bits = 0;
    for (int i = 0; i < count; ++i) bits |= static_cast<uint64_t>(input.is_null(first + i)) << i;
    return bits;
  }
}

/// Builds a fixed-width column beside `input` (anything with size() and is_null(row)). NULLs stay NULL; the other rows
/// get `value_of(row)`, which returns T, or optional<T> if it can make a NULL.
template <class T, class Input, class ValueOf>
Array map_values(const Column& column, const Input& input, ValueOf value_of) {
  const int64_t rows = input.size();
  ArrayBuilder builder(column, rows);
  char* const values = builder.values();
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const int count = static_cast<int>(std::min<int64_t>(kBlockRows, rows - first));
    const uint64_t nulls = null_bits(input, first, count);
    if (nulls != 0) builder.set_nulls(first, count, nulls);
    for (uint64_t left = nulls ^ low_bits(count); left != 0; left &= left - 1) {
      const int64_t row = first + std::countr_zero(left);
      // GCC would keep a const optional in memory, and stall on copying it.
      std::optional<T> value(value_of(row));
      if (value) [[likely]] {
        store_little(values + (row * sizeof(T)), *value);
      } else {
        store_little(values + (row * sizeof(T)), T{});
        builder.set_null(row);
      }
    }
  }
  return builder.finish();
}

/// As map_values, for a variable-length column. `write(row, to)` writes at most `longest(row)` bytes and returns their
/// end, or nullptr for NULL.
template <class Input, class Longest, class Write>
Array map_bytes(const Column& column, const Input& input, size_t expected_bytes, Longest longest, Write write) {
  const int64_t rows = input.size();
  ArrayBuilder builder(column, rows, expected_bytes);
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const int count = static_cast<int>(std::min<int64_t>(kBlockRows, rows - first));
    const uint64_t nulls = null_bits(input, first, count);
    if (nulls != 0) builder.set_nulls(first, count, nulls);
    int64_t gap = first;
    for (uint64_t left = nulls ^ low_bits(count); left != 0; left &= left - 1) {
      const int64_t row = first + std::countr_zero(left);
      if (nulls != 0) builder.follow(std::exchange(gap, row + 1), row);
      if (const char* end = write(row, builder.begin_value(row, longest(row)))) {
        builder.end_value(row, end);
      } else {
        builder.set_null(row);
      }
    }
    if (nulls != 0) builder.close_gaps(first, count);
  }
  return builder.finish();
}

/// As map_bytes, for values of at most `longest` bytes each.
template <class Input, class Write>
Array map_short_bytes(const Column& column, const Input& input, size_t longest, Write write) {
  return map_bytes(column, input, longest * input.size(), [longest](int64_t) { return longest; }, write);
}

}  // namespace ladle
