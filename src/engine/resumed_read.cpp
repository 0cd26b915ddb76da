#include "engine/resumed_read.h"

#include <zlib-ng.h>

#include <numeric>

#include "core/log.h"
#include "core/setback.h"

namespace ladle {
namespace {

/// Tells one run of rows from another, however they are cut into batches: by their keys, or else by all their values.
class Fingerprint {
 public:
  explicit Fingerprint(const Route& route) : schema_(&route.delivered), columns_(route.key) {
    if (columns_.empty()) {
      columns_.resize(schema_->size());
      std::ranges::iota(columns_, 0);
    }
    sums_.resize(columns_.size());
  }

  void add(const Batch& batch) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = (*schema_)[columns_[i]];
      const Array& values = batch.columns[columns_[i]];
      auto& [checksum, weight] = sums_[i];
      weight += values.null_count();
      if (column.kind == Kind::kBoolean) {
        for (int64_t row = 0; row < batch.rows; ++row) weight += values.get<bool>(row) ? rows_ + row + 2 : 0;
        continue;
      }
      const size_t width = value_width(column);
      const std::string_view bytes = width == 0 ? values.all_bytes() : values.all_values(width);
      if (!bytes.empty())
        checksum = zng_crc32_z(checksum, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    }
    rows_ += batch.rows;
  }

  int64_t rows() const { return rows_; }
  bool operator==(const Fingerprint&) const = default;

 private:
  const Schema* schema_;
  std::vector<size_t> columns_;
  std::vector<std::pair<uint32_t, uint64_t>> sums_;
  int64_t rows_ = 0;
};

Batch rows_between(const Schema& schema, const Batch& batch, int64_t first, int64_t end) {
  if (first == 0 && end == batch.rows) return batch;
  return take_rows(schema, batch, std::vector<int64_t>(std::from_range, std::views::iota(first, end)));
}

}  // namespace

void read_resuming(const SplitToRead& what, int& reconnections, LossLog& losses, const BatchHandler& handler) {
  if (reconnections == 0 || !what.reader.may_reconnect(what.split)) {
    what.reader.read(what.lane, what.split, losses, handler);
    return;
  }
  const LossLog losses_before = losses;
  Fingerprint delivered(what.route);
  std::exception_ptr loss;
  while (true) {
    Fingerprint passed(what.route);
    int64_t to_pass = delivered.rows();
    bool is_readers_turn = true;
    try {
      what.reader.read(what.lane, what.split, losses, [&](Batch batch) {
        is_readers_turn = false;
        // A refusal names its row by its place in the whole batch, and ends the run.
        if (to_pass > 0 && !losses.refused()) {
          const int64_t count = std::min(to_pass, batch.rows);
          passed.add(rows_between(what.route.delivered, batch, 0, count));
          to_pass -= count;
          if (to_pass == 0 && passed != delivered) std::rethrow_exception(loss);
          batch = rows_between(what.route.delivered, batch, count, batch.rows);
        }
        delivered.add(batch);
        if (batch.rows > 0) handler(std::move(batch));
        is_readers_turn = true;
      });
    } catch (const Setback& setback) {
      const bool may_go_on = is_readers_turn && setback.cause() == Setback::kLost && !what.stop.stop_requested();
      if (!may_go_on || reconnections == 0 || !what.reader.reconnect(what.lane)) throw;
      --reconnections;
      log::warning(fmt::format("{} The snapshot lives on, so only that range is read again.", setback.what()));
      loss = std::current_exception();
      losses = losses_before;
      continue;
    }
    if (to_pass > 0) std::rethrow_exception(loss);
    return;
  }
}

}  // namespace ladle
