#include "engine/packed_rows.h"

// A record is its size, and then its values. Each value is a byte that says whether it is NULL, and then its fixed
// bytes, or its length and its bytes.
namespace ladle {
namespace {

template <class T>
void unpack_fixed(ArrayBuilder& builder, std::span<const char*> rows) {
  char* to = builder.values();
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    if (*rows[row] != 0) builder.set_null(row);
    to = store_little(to, load_little<T>(rows[row] + 1));
    rows[row] += 1 + sizeof(T);
  }
}

void unpack_bytes(ArrayBuilder& builder, std::span<const char*> rows) {
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    const std::string_view bytes(rows[row] + 1 + sizeof(uint32_t), load_little<uint32_t>(rows[row] + 1));
    *rows[row] != 0 ? builder.set_null(row) : builder.set_bytes(row, bytes);
    rows[row] = bytes.end();
  }
}

}  // namespace

PackedRows::PackedRows(Schema columns) : columns_(std::move(columns)) {
  for (const Column& column : columns_) widths_.push_back(value_width(column));
}

void PackedRows::pack(const Batch& batch, int64_t row, ByteBuffer& records) const {
  size_t size = 0;
  for (size_t i = 0; i < widths_.size(); ++i)
    size += 1 + (widths_[i] > 0 ? widths_[i] : sizeof(uint32_t) + batch.columns[i].bytes(row).size());
  char* to = store_little<uint64_t>(records.reserve(sizeof(uint64_t) + size), size);
  for (size_t i = 0; i < widths_.size(); ++i) {
    const Array& values = batch.columns[i];
    to = store_little(to, values.is_null(row));
    switch (widths_[i]) {
      case 1: to = store_little(to, values.get<bool>(row)); break;
      case 4: to = store_little(to, values.get<uint32_t>(row)); break;
      case 8: to = store_little(to, values.get<uint64_t>(row)); break;
      case 16: to = store_little(to, values.get<Int128>(row)); break;
      default: to = put_padded(store_little(to, static_cast<uint32_t>(values.bytes(row).size())), values.bytes(row));
    }
  }
  records.commit(to);
}

Batch PackedRows::unpack(std::string_view records) const {
  std::vector<const char*> rows;
  for (; !records.empty(); records.remove_prefix(sizeof(uint64_t) + load_little<uint64_t>(records.begin())))
    rows.push_back(records.begin() + sizeof(uint64_t));
  Batch batch{.rows = std::ssize(rows)};
  for (size_t i = 0; i < widths_.size(); ++i) {
    ArrayBuilder builder(columns_[i], batch.rows);
    switch (widths_[i]) {
      case 1: unpack_fixed<uint8_t>(builder, rows); break;
      case 4: unpack_fixed<uint32_t>(builder, rows); break;
      case 8: unpack_fixed<uint64_t>(builder, rows); break;
      case 16: unpack_fixed<Int128>(builder, rows); break;
      default: unpack_bytes(builder, rows);
    }
    batch.columns.push_back(builder.finish());
  }
  return batch;
}

}  // namespace ladle
