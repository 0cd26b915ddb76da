#include "types/array.h"

#include <limits>

#include "core/error.h"
#include "types/origin.h"

namespace ladle {
namespace {

constexpr size_t kMaxColumnBytes = std::numeric_limits<int32_t>::max();

// Booleans are built one to a byte, and Arrow keeps eight.
void pack_bits(char* values, int64_t rows) {
  for (int64_t first = 0; first < rows; first += 8) {
    unsigned bits = 0;
    for (int64_t i = 0; i < 8 && first + i < rows; ++i) bits |= static_cast<unsigned>(values[first + i]) << i;
    values[first / 8] = static_cast<char>(bits);
  }
}

class TakenOrigin final : public RowOrigin {
 public:
  TakenOrigin(std::shared_ptr<const RowOrigin> whole, std::span<const int64_t> rows)
      : whole_(std::move(whole)), rows_(rows.begin(), rows.end()) {}
  std::string place(int64_t row) const override { return whole_->place(rows_[row]); }
  std::string record(int64_t row) const override { return whole_->record(rows_[row]); }
  size_t memory() const override { return whole_->memory(); }
  std::string file() const override { return whole_->file(); }

 private:
  std::shared_ptr<const RowOrigin> whole_;
  std::vector<int64_t> rows_;
};

struct Chosen {
  Array values;
  std::span<const int64_t> rows;

  int64_t size() const { return std::ssize(rows); }
  bool is_null(int64_t at) const { return values.is_null(rows[at]); }
};

template <class T>
Array take_fixed(const Column& column, const Chosen& chosen) {
  return map_values<T>(column, chosen, [&](int64_t at) { return chosen.values.get<T>(chosen.rows[at]); });
}

Array take_values(const Column& column, const Chosen& chosen) {
  switch (value_width(column)) {
    case 1: return take_fixed<bool>(column, chosen);
    case 4: return take_fixed<uint32_t>(column, chosen);
    case 8: return take_fixed<uint64_t>(column, chosen);
    case 16: return take_fixed<Int128>(column, chosen);
    default: break;
  }
  const auto value = [&](int64_t at) { return chosen.values.bytes(chosen.rows[at]); };
  size_t bytes = 0;
  for (int64_t at = 0; at < chosen.size(); ++at) bytes += value(at).size();
  return map_bytes(
      column, chosen, bytes, [&](int64_t at) { return value(at).size(); },
      [&](int64_t at, char* to) { return put_padded(to, value(at)); });
}

}  // namespace

size_t Array::memory() const {
  return buffers_->validity.capacity() + buffers_->offsets.capacity() + buffers_->values.capacity();
}

size_t Batch::memory() const {
  size_t total = 0;
  for (const Array& column : columns) total += column.memory();
  return total;
}

size_t value_width(const Column& column) {
  switch (column.kind) {
    case Kind::kBoolean: return 1;
    case Kind::kInt32:
    case Kind::kFloat:
    case Kind::kDate: return 4;
    case Kind::kDecimal: return column.is_narrow_decimal() ? 8 : 16;
    default: return column.holds_bytes() ? 0 : 8;
  }
}

ArrayBuilder::ArrayBuilder(const Column& column, int64_t rows, size_t expected_bytes)
    : column_(column),
      rows_(rows),
      capacity_(column.holds_bytes() ? std::min(expected_bytes, kMaxColumnBytes) : rows * value_width(column)),
      validity_(buffers_->validity.reserve((rows + 7) / 8)),
      values_(buffers_->values.reserve(capacity_)) {
  std::memset(validity_, 0xFF, (rows + 7) / 8);
  if (column.holds_bytes()) {
    offsets_ = reinterpret_cast<int32_t*>(buffers_->offsets.reserve((rows + 1) * sizeof(int32_t)));
    offsets_[0] = 0;
  }
}

void ArrayBuilder::set_nulls(int64_t first, int count, uint64_t bits) {
  store_little(validity_ + (first >> 3), ~bits);
  null_count_ += std::popcount(bits);
  if (offsets_ != nullptr) {
    std::fill_n(offsets_ + first + 1, count, 0);
  } else {
    const size_t width = value_width(column_);
    std::memset(values_ + (first * width), 0, count * width);
  }
}

void ArrayBuilder::close_gaps(int64_t first, int count) {
  int32_t end = 0;
  for (int32_t& offset : std::span(offsets_ + first, count + 1)) offset = end = std::max(end, offset);
}

void ArrayBuilder::grow(size_t needed) {
  if (needed > kMaxColumnBytes) {
    fail(ErrorKind::kData, "A value of column '{}' would take more than the limit of 2 GiB.", column_.name);
  }
  // All of the room counts as written, so that it is kept.
  buffers_->values.commit(values_ + capacity_);
  const size_t had = std::exchange(capacity_, std::clamp(2 * capacity_, needed, kMaxColumnBytes));
  values_ = buffers_->values.reserve(capacity_ - had) - had;
}

Array ArrayBuilder::finish(int64_t rows) {
  if (column_.kind == Kind::kBoolean) pack_bits(values_, rows);
  Array array;
  array.buffers_ = std::move(buffers_);
  array.validity_ = validity_;
  array.values_ = values_;
  array.offsets_ = offsets_;
  array.size_ = rows;
  array.null_count_ = null_count_;
  return array;
}

Array all_null(const Column& column, int64_t rows) {
  ArrayBuilder builder(column, rows);
  std::fill_n(builder.values(), rows * value_width(column), '\0');
  for (int64_t row = 0; row < rows; ++row) builder.set_null(row);
  return builder.finish();
}

Batch take_rows(const Schema& schema, const Batch& batch, std::span<const int64_t> rows) {
  Batch taken{.rows = std::ssize(rows),
              .origin = batch.origin ? std::make_shared<TakenOrigin>(batch.origin, rows) : nullptr,
              .deletes = batch.deletes};
  for (size_t i = 0; i < schema.size(); ++i) taken.columns.push_back(take_values(schema[i], {batch.columns[i], rows}));
  return taken;
}

}  // namespace ladle
