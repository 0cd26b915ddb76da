#include "engine/packed_rows.h"

namespace ladle {
namespace {

constexpr uint32_t kSizeOfNull = UINT32_MAX;

}  // namespace

void pack_row(const Schema& schema, const Batch& batch, int64_t row, ByteBuffer& to) {
  const size_t start = to.size();
  to.commit(to.reserve(4) + 4);
  for (size_t i = 0; i < schema.size(); ++i) {
    const Array& values = batch.columns[i];
    const size_t width = value_width(schema[i]);
    const size_t size = width == 0 ? values.bytes(row).size() : width;
    char* at = store_little<uint32_t>(to.reserve(4 + size), values.is_null(row) ? kSizeOfNull : size);
    if (width == 0) put_padded(at, values.bytes(row));
    if (width == 1) store_little(at, values.get<bool>(row));
    if (width == 4) store_little(at, values.get<uint32_t>(row));
    if (width == 8) store_little(at, values.get<uint64_t>(row));
    if (width == 16) store_little(at, values.get<Int128>(row));
    to.commit(values.is_null(row) ? at : at + size);
  }
  store_little<uint32_t>(to.data() + start, to.size() - start - 4);
}

Batch unpack_rows(const Schema& schema, std::string_view records) {
  std::vector<const char*> cursors;
  for (const char* at = records.begin(); at != records.end(); at += 4 + load_little<uint32_t>(at))
    cursors.push_back(at + 4);
  Batch batch{.rows = std::ssize(cursors)};
  for (const Column& column : schema) {
    const size_t width = value_width(column);
    ArrayBuilder builder(column, batch.rows);
    std::memset(builder.values(), 0, batch.rows * width);
    for (int64_t row = 0; row < batch.rows; ++row) {
      const auto size = load_little<uint32_t>(cursors[row]);
      const std::string_view bytes(cursors[row] + 4, size == kSizeOfNull ? 0 : size);
      cursors[row] = bytes.end();
      if (size == kSizeOfNull) {
        builder.set_null(row);
      } else if (width == 0) {
        builder.set_bytes(row, bytes);
      } else {
        put(builder.values() + (row * width), bytes);
      }
    }
    batch.columns.push_back(builder.finish());
  }
  return batch;
}

}  // namespace ladle
