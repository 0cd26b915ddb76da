#include "db/row_encoder.h"

#include "core/byte_set.h"
#include "types/print.h"

namespace ladle::db {

void RowEncoder::add_value(size_t column, Converter encode) {
  pieces_.back().column = column;
  pieces_.back().encode = std::move(encode);
  pieces_.back().before.reserve(0);
  pieces_.emplace_back();
}

void RowEncoder::append(const Batch& batch, ByteBuffer& bytes, std::vector<size_t>& ends) const {
  LossLog none;
  std::vector<Array> values;
  size_t size = 0;
  for (const Piece& piece : pieces_) {
    size += batch.rows * piece.before.size();
    if (!piece.encode) break;
    const Array& encoded =
        values.emplace_back(piece.encode(batch.columns[piece.column], {.log = &none, .column = piece.column}));
    size += encoded.all_bytes().size() + (encoded.null_count() * null_.size());
  }
  char* to = bytes.reserve(size);
  for (int64_t row = 0; row < batch.rows; ++row) {
    for (size_t i = 0; i < values.size(); ++i) {
      to = put_padded(put_padded(to, pieces_[i].before.view()),
                      values[i].is_null(row) ? null_.view() : values[i].bytes(row));
    }
    to = put(to, pieces_.back().before.view());
    ends.push_back(to - bytes.data());
  }
  bytes.commit(to);
}

const Column& encoded_column() {
  static const Column column{.name = "encoded", .kind = Kind::kBinary};
  return column;
}

Converter backslash_encoder() {
  using namespace std::string_view_literals;
  static constexpr std::string_view kSpecial = "\t\n\r\\'\0"sv;
  static constexpr std::string_view kLetters = "tnr\\'0";
  static const ByteSet special(kSpecial);
  const Converter escape = bytes_encoder(2, 0, [](char* to, std::string_view value) {
    const char* at = value.begin();
    for (const char* hit = nullptr; (hit = special.find(at, value.end())) != value.end(); at = hit + 1) {
      to = put_padded(to, {at, hit});
      *to++ = '\\';
      *to++ = kLetters[kSpecial.find(*hit)];
    }
    return put_padded(to, {at, value.end()});
  });
  return [escape](const Array& in, ColumnLosses losses) {
    const std::string_view all = in.all_bytes();
    return special.find(all.begin(), all.end()) == all.end() ? in : escape(in, losses);
  };
}

Converter hex_encoder(std::string_view prefix) {
  return bytes_encoder(2, prefix.size(), [prefix](char* to, std::string_view bytes) {
    to = put(to, prefix);
    for (const char& byte : bytes) to = print_hex(to, {&byte, 1});
    return to;
  });
}

Converter plain_encoder(const Column& column) {
  if (column.kind == Kind::kBoolean)
    return value_encoder<bool>(1, [](char* to, bool value) { return put(to, value ? "1" : "0"); });
  return column.kind == Kind::kString ? backslash_encoder() : make_printer(column, Zone());
}

}  // namespace ladle::db
