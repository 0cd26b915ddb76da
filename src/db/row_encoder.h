#pragma once

#include <string>
#include <vector>

#include "types/convert.h"

namespace ladle::db {

/// Makes rows for a loader: each column's values are encoded in a loop of their own, then stitched between constants.
class RowEncoder {
 public:
  /// `null` stands for a NULL value.
  explicit RowEncoder(std::string_view null) { null_.append(null); }

  void add_constant(std::string_view bytes) { pieces_.back().before.append(bytes); }
  /// `encode` gives the bytes for each value of the batch's `column`.
  void add_value(size_t column, Converter encode);

  /// Adds the rows to `bytes`, and where each ends to `ends`.
  void append(const Batch& batch, ByteBuffer& bytes, std::vector<size_t>& ends) const;

 private:
  struct Piece {
    ByteBuffer before;
    size_t column = 0;
    Converter encode;  // Not set for the last.
  };

  ByteBuffer null_;
  std::vector<Piece> pieces_ = std::vector<Piece>(1);
};

/// The column that every encoding is built as.
const Column& encoded_column();

/// `write(to, value)` writes at most `longest` bytes for a value of type T, and returns their end.
template <class T, class Write>
Converter value_encoder(size_t longest, Write write) {
  return [longest, write](const Array& in, ColumnLosses) {
    return map_short_bytes(encoded_column(), in, longest,
                           [&](int64_t row, char* to) { return write(to, in.get<T>(row)); });
  };
}

/// As value_encoder, for variable-length values that take up to `factor` times their size and `extra` more.
template <class Write>
Converter bytes_encoder(size_t factor, size_t extra, Write write) {
  return [=](const Array& in, ColumnLosses) {
    const auto longest = [&](int64_t row) { return (in.bytes(row).size() * factor) + extra; };
    return map_bytes(encoded_column(), in, in.all_bytes().size() + (in.size() * extra), longest,
                     [&](int64_t row, char* to) { return write(to, in.bytes(row)); });
  };
}

/// Text with a backslash escape for each tab, line break, backslash, NUL and single quote, as COPY, LOAD DATA and
/// MySQL's string literals all take it.
Converter backslash_encoder();

/// Two digits for each byte, after `prefix`.
Converter hex_encoder(std::string_view prefix);

/// Values as servers read them: Sqoop's text, but 1 and 0 for a boolean, and an instant as its fields in UTC.
Converter plain_encoder(const Column& column);

}  // namespace ladle::db
