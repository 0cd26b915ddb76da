#include "db/cells.h"

#include <xmmintrin.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "types/convert.h"
#include "types/utf8.h"

namespace ladle::db {
namespace {

constexpr size_t kBatchBytes = size_t{256} << 10;
constexpr size_t kCellsPerBatch = 32'768;
// Wide tables get larger batches, or each column's fixed cost would be shared among too few rows.
constexpr size_t kFewestRows = 1024;
constexpr size_t kBytesPerColumn = 8192;
constexpr size_t kMostBatchBytes = size_t{4} << 20;
constexpr size_t kMostCells = size_t{512} << 10;

}  // namespace

uint64_t Cells::null_bits(int64_t first, int count) const {
  // The signs of four sizes at a time.
  static_assert(sizeof(Cell) == 8 && offsetof(Cell, size) == 4);
  const auto* cells = reinterpret_cast<const float*>(&cells_[first]);
  uint64_t bits = 0;
  int i = 0;
  for (; i + 4 <= count; i += 4, cells += 8) {
    const __m128 sizes = _mm_shuffle_ps(_mm_loadu_ps(cells), _mm_loadu_ps(cells + 4), _MM_SHUFFLE(3, 1, 3, 1));
    bits |= static_cast<uint64_t>(_mm_movemask_ps(sizes)) << i;
  }
  for (; i < count; ++i) bits |= static_cast<uint64_t>(is_null(first + i)) << i;
  return bits;
}

size_t Cells::total_bytes() const {
  size_t total = 0;
  for (const Cell& cell : cells_) total += std::max(cell.size, 0);
  return total;
}

Array decode_bytes(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_bytes(
      column, cells, cells.total_bytes(), [&](int64_t row) { return cells[row].size(); },
      [&](int64_t row, char* to) { return put_padded(to, cells[row]); });
}

Decoder text_decoder(bool requested) {
  return [requested](const Cells& cells, const Column& column, ColumnLosses losses) {
    return checked_utf8(column, decode_bytes(cells, column, losses), losses, requested);
  };
}

Array decode_by_converting(const Cells& cells, const Column& column, ColumnLosses losses) {
  const Column text = column.as(Kind::kString);
  return make_converter(text, column, Zone(), false)(decode_bytes(cells, text, losses), losses);
}

CellGrid::CellGrid(std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler)
    : fetches_(fetches),
      losses_(losses),
      handler_(handler),
      width_(fetches.size() + std::ranges::count_if(fetches, [](const Fetch& f) { return !f.guard.empty(); })),
      batch_bytes_(std::clamp(width_ * kBytesPerColumn, kBatchBytes, kMostBatchBytes)),
      // An odd number of cache lines apart, the columns do not all compete for the same cache set.
      stride_((std::clamp<size_t>(kCellsPerBatch / width_, std::min(kFewestRows, kMostCells / width_), 8192) &
               ~size_t{15}) +
              8),
      cells_(width_ * stride_) {}

void CellGrid::flush(const char* base) {
  if (rows_ == 0) return;
  const size_t rows = std::exchange(rows_, 0);
  const auto cells_of = [&](size_t column) { return Cells(base, {&cells_[column * stride_], rows}); };
  Batch batch{.rows = static_cast<int64_t>(rows)};
  batch.columns.reserve(fetches_.size());
  size_t next_guard = fetches_.size();
  for (size_t i = 0; i < fetches_.size(); ++i) {
    const Fetch& fetch = fetches_[i];
    batch.columns.push_back(fetch.decode(cells_of(i), fetch.column, {.log = &losses_, .column = i}));
    if (fetch.guard.empty()) continue;
    const Cells guard = cells_of(next_guard++);
    for (int64_t row = 0; row < batch.rows; ++row) {
      if (!guard.is_null(row)) losses_.report(i, row, fetch.guard_misfit);
    }
  }
  handler_(std::move(batch));
}

}  // namespace ladle::db
