#include "connector/hbase/cell_set.h"

#include <bit>

namespace ladle::hbase {
namespace {

// A field's number, and the mark of one whose length follows.
constexpr char tag_of(int field) { return static_cast<char>((field << 3) | 2); }
constexpr char kRowTag = tag_of(1);
constexpr char kKeyTag = tag_of(1);
constexpr char kCellTag = tag_of(2);
constexpr char kColumnTag = tag_of(2);
constexpr char kValueTag = tag_of(4);

size_t field_size(size_t length) { return 1 + ((std::bit_width(length | 1) + 6) / 7) + length; }
size_t cell_size(const Cell& cell) { return field_size(cell.column.size()) + field_size(cell.value.size()); }

char* begin_field(char* to, char tag, size_t length) {
  *to = tag;
  return put_varint(to + 1, length);
}

char* put_field(char* to, char tag, std::string_view bytes) { return put(begin_field(to, tag, bytes.size()), bytes); }

std::string_view take_field(std::string_view& bytes) {
  size_t at = 1;
  const size_t length = read_varint([&] { return bytes[at++]; }).value_or(0);
  const std::string_view field = bytes.substr(at, length);
  bytes.remove_prefix(at + length);
  return field;
}

}  // namespace

void append_row(ByteBuffer& to, std::string_view key, std::span<const Cell> cells) {
  size_t size = field_size(key.size());
  for (const Cell& cell : cells) size += field_size(cell_size(cell));
  char* end = put_field(begin_field(to.reserve(field_size(size)), kRowTag, size), kKeyTag, key);
  for (const Cell& cell : cells) {
    end = begin_field(end, kCellTag, cell_size(cell));
    end = put_field(put_field(end, kColumnTag, cell.column), kValueTag, cell.value);
  }
  to.commit(end);
}

Row take_row(std::string_view& bytes) {
  std::string_view fields = take_field(bytes);
  Row row{.key = take_field(fields)};
  while (!fields.empty()) {
    std::string_view cell = take_field(fields);
    row.cells.push_back({.column = take_field(cell), .value = take_field(cell)});
  }
  return row;
}

}  // namespace ladle::hbase
