#include "engine/merge/row_bytes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "types/parse.h"

namespace ladle {
namespace {

template <class T>
void append_fixed(const Array& values, int64_t row, ByteBuffer& to) {
  T value = values.get<T>(row);
  if constexpr (std::is_floating_point_v<T>) {
    if (value == 0) value = 0;
    if (std::isnan(value)) value = std::numeric_limits<T>::quiet_NaN();
  }
  to.commit(store_little(to.reserve(sizeof value), value));
}

void append_sized(std::string_view bytes, ByteBuffer& to) {
  to.commit(put(store_little(to.reserve(4 + bytes.size()), static_cast<uint32_t>(bytes.size())), bytes));
}

void append_bytes(const Array& values, int64_t row, ByteBuffer& to) { append_sized(values.bytes(row), to); }

void append_number(const Array& values, int64_t row, ByteBuffer& to) {
  const std::string_view text = values.bytes(row);
  auto number = parse_numeral(text);
  const std::string plain = number && number->exponent != 0 ? to_plain_text(*number) : "";
  if (!plain.empty()) number = parse_numeral(plain);
  if (!number) {
    append_sized(text, to);
    return;
  }
  auto [negative, whole, fraction, exponent] = *number;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  // No text is so long, which keeps numbers apart from what is none.
  to.commit(store_little<int32_t>(to.reserve(4), negative && whole.size() + fraction.size() > 0 ? -2 : -1));
  append_sized(whole, to);
  append_sized(fraction, to);
}

auto appender_of(const Column& column) {
  // Sqoop's types keep decimals as strings.
  const bool was_decimal = column.jdbc == JdbcType::kDecimal || column.jdbc == JdbcType::kNumeric;
  if (column.kind == Kind::kNumberText || (column.kind == Kind::kString && was_decimal)) return append_number;
  if (column.kind == Kind::kFloat) return append_fixed<float>;
  if (column.kind == Kind::kDouble) return append_fixed<double>;
  switch (value_width(column)) {
    case 1: return append_fixed<bool>;
    case 4: return append_fixed<uint32_t>;
    case 8: return append_fixed<uint64_t>;
    case 16: return append_fixed<Int128>;
    default: return append_bytes;
  }
}

}  // namespace

RowBytes::RowBytes(const Schema& columns) {
  for (const Column& column : columns) appenders_.push_back(appender_of(column));
}

std::string_view RowBytes::of(const Batch& batch, int64_t row) {
  bytes_.clear();
  for (size_t i = 0; i < appenders_.size(); ++i) {
    const bool is_null = batch.columns[i].is_null(row);
    bytes_.commit(store_little(bytes_.reserve(1), is_null));
    if (!is_null) appenders_[i](batch.columns[i], row, bytes_);
  }
  return bytes_.view();
}

}  // namespace ladle
