#include "format/row_decoder.h"

#include "types/utf8.h"

namespace ladle {
namespace {

constexpr size_t kBatchBytes = size_t{1} << 20;
constexpr size_t kMostRows = 4096;

int64_t rows_per_batch(const Schema& schema) {
  size_t width = 1;
  for (const Column& column : schema) width += std::max(value_width(column), sizeof(int32_t));
  return static_cast<int64_t>(std::clamp<size_t>(kBatchBytes / width, 1, kMostRows));
}

}  // namespace

RowDecoder::RowDecoder(const Schema& schema, const std::vector<CellDecoder>& decoders, LossLog& losses,
                       const BatchHandler& handler)
    : schema_(schema),
      decoders_(decoders),
      handler_(handler),
      batch_rows_(rows_per_batch(schema)),
      expected_bytes_(schema.size()),
      cell_{.losses = {.log = &losses}} {
  builders_.reserve(schema.size());
}

void RowDecoder::start_batch() {
  for (size_t i = 0; i < schema_.size(); ++i) {
    ArrayBuilder& builder = builders_.emplace_back(schema_[i], batch_rows_, expected_bytes_[i]);
    std::memset(builder.values(), 0, batch_rows_ * value_width(schema_[i]));
  }
}

void RowDecoder::take_row(ByteCursor& from) {
  if (cell_.row == batch_rows_ || cell_.bytes >= kBatchBytes) flush();
  if (cell_.row == 0) start_batch();
  cell_.builder = builders_.data();
  cell_.losses.column = 0;
  cell_.stored = from.left();
  for (const CellDecoder& decode : decoders_) {
    decode(from, cell_);
    ++cell_.builder;
    ++cell_.losses.column;
  }
  ++cell_.row;
}

void RowDecoder::flush() {
  if (cell_.row == 0) return;
  Batch batch{.rows = std::exchange(cell_.row, 0)};
  cell_.bytes = 0;
  for (size_t i = 0; i < schema_.size(); ++i) {
    Array values = builders_[i].finish(batch.rows);
    if (schema_[i].holds_bytes()) expected_bytes_[i] = std::min(values.all_bytes().size() * 9 / 8, kBatchBytes);
    if (schema_[i].kind == Kind::kString)
      values = checked_utf8(schema_[i], std::move(values), {.log = cell_.losses.log, .column = i});
    batch.columns.push_back(std::move(values));
  }
  builders_.clear();
  handler_(std::move(batch));
}

}  // namespace ladle
