#include "types/array.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include <limits>

#include "types/arrow_status.h"
#include "types/origin.h"

namespace ladle {
namespace {

constexpr size_t kMaxColumnBytes = std::numeric_limits<int32_t>::max();

std::shared_ptr<arrow::DataType> arrow_type(const Column& column) {
  static const auto time = arrow::time64(arrow::TimeUnit::MICRO);
  static const auto timestamp = arrow::timestamp(arrow::TimeUnit::MICRO);
  static const auto instant = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  switch (column.kind) {
    case Kind::kBoolean: return arrow::boolean();
    case Kind::kInt32: return arrow::int32();
    case Kind::kInt64:
    case Kind::kEpochMillis: return arrow::int64();
    case Kind::kUInt64: return arrow::uint64();
    case Kind::kFloat: return arrow::float32();
    case Kind::kDouble: return arrow::float64();
    case Kind::kDecimal:
      return (column.is_narrow_decimal() ? arrow::decimal64 : arrow::decimal128)(column.precision, column.scale);
    case Kind::kDate: return arrow::date32();
    case Kind::kTime: return time;
    case Kind::kTimestamp: return timestamp;
    case Kind::kInstant: return instant;
    case Kind::kNumberText:
    case Kind::kString: return arrow::utf8();
    case Kind::kBinary: return arrow::binary();
  }
  std::unreachable();
}

std::shared_ptr<arrow::ResizableBuffer> allocate(size_t bytes) {
  return unwrap(arrow::AllocateResizableBuffer(static_cast<int64_t>(bytes + kPadding)));
}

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
  size_t total = 0;
  for (const auto& buffer : data_->buffers) total += buffer->capacity();
  return total;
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
      validity_buffer_(allocate((rows + 7) / 8)),
      values_buffer_(allocate(capacity_)),
      validity_(validity_buffer_->mutable_data_as<char>()),
      values_(values_buffer_->mutable_data_as<char>()) {
  std::memset(validity_, 0xFF, (rows + 7) / 8);
  if (column.holds_bytes()) {
    offsets_buffer_ = allocate((rows + 1) * sizeof(int32_t));
    offsets_ = offsets_buffer_->mutable_data_as<int32_t>();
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
  capacity_ = std::clamp(2 * capacity_, needed, kMaxColumnBytes);
  check(values_buffer_->Resize(static_cast<int64_t>(capacity_ + kPadding)));
  values_ = values_buffer_->mutable_data_as<char>();
}

Array ArrayBuilder::finish(int64_t rows) {
  if (column_.kind == Kind::kBoolean) pack_bits(values_, rows);
  arrow::BufferVector buffers;
  buffers.reserve(3);
  buffers.push_back(std::move(validity_buffer_));
  if (offsets_buffer_) buffers.push_back(std::move(offsets_buffer_));
  buffers.push_back(std::move(values_buffer_));

  Array array;
  array.data_ = std::make_shared<arrow::ArrayData>(arrow_type(column_), rows, std::move(buffers), null_count_);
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
