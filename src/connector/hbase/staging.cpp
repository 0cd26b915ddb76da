#include "connector/hbase/staging.h"

#include <algorithm>
#include <map>

#include "connector/hbase/cell_set.h"
#include "core/error.h"
#include "core/strings.h"
#include "types/big_decimal.h"

namespace ladle::hbase {
namespace {

// The lengths, time and type that HBase counts in a cell's size.
constexpr int64_t kCellOverhead = 24;

constexpr Misfit kCellMisfit{.loss = Loss::kInvalid, .problem = "does not fit"};

Converter cell_printer(const Column& column, const Spec& spec) {
  if (column.kind == Kind::kBinary && spec.raw_binary) return make_printer(column.as(Kind::kString), Zone());
  if (column.kind == Kind::kNumberText && !spec.plain_decimals) return spell_like_big_decimal;
  return make_printer(column, Zone(spec.format.zone));
}

}  // namespace

class Staging::Writer final : public LaneWriter {
 public:
  Writer(Staging& staging, int task)
      : staging_(staging),
        spec_(staging.spec_),
        values_(staging.values_, task),
        nulls_(staging.nulls_, task),
        keys_(staging.keys_, task) {
    for (const Column& column : staging_.stored_) printers_.push_back(cell_printer(column, spec_));
  }

  void write(const Batch& batch, LossLog& losses) override {
    std::vector<Array> texts;
    texts.reserve(printers_.size());
    for (size_t i = 0; i < printers_.size(); ++i)
      texts.push_back(printers_[i](batch.columns[i], {.log = &losses, .column = i}));
    for (int64_t row = 0; row < batch.rows; ++row, ++result_.rows) {
      key_ = keys_.take(texts, row, losses).value_or("");
      if (!key_.empty() && make_cells(texts, row, losses)) stage();
    }
  }

  TaskResult close() override {
    values_.seal();
    nulls_.seal();
    keys_.close();
    return result_;
  }

 private:
  bool make_cells(const std::vector<Array>& texts, int64_t row, LossLog& losses) {
    cells_.clear();
    null_cells_.clear();
    bool fits = true;
    const auto add = [&](size_t i) {
      if (texts[i].is_null(row)) {
        null_cells_.push_back({.column = staging_.names_[i]});
        return;
      }
      const Cell& cell = cells_.emplace_back(staging_.names_[i], texts[i].bytes(row));
      const int64_t size = kCellOverhead + std::ssize(key_) + std::ssize(cell.column) + std::ssize(cell.value);
      result_.bytes += std::ssize(cell.value);
      if (size > staging_.largest_cell_) [[unlikely]] {
        report_size(i, row, size, losses);
        fits = false;
      }
    };
    std::ranges::for_each(staging_.cell_columns_, add);
    // HBase has no row without a cell.
    if (cells_.empty()) {
      std::ranges::for_each(staging_.keys_.columns(), add);
      ++staging_.bare_rows_;
    }
    return fits;
  }

  void report_size(size_t column, int64_t row, int64_t size, LossLog& losses) const {
    const bool is_hex = staging_.stored_[column].kind == Kind::kBinary && !spec_.raw_binary;
    losses.report(column, row, kCellMisfit,
                  fmt::format("its cell has {} bytes, and HBase takes {}. Raise hbase.client.keyvalue.maxsize and "
                              "hbase.server.keyvalue.maxsize, in the cluster and here{}.",
                              with_commas(size), with_commas(staging_.largest_cell_),
                              is_hex ? ", or use --hbase-binary raw, which takes a third as much" : ""));
  }

  void stage() {
    result_.bytes += std::ssize(key_);
    append_row(values_.records(), key_, cells_);
    values_.end_record();
    if (!spec_.delete_nulls || null_cells_.empty()) return;
    append_row(nulls_.records(), key_, null_cells_);
    nulls_.end_record();
  }

  Staging& staging_;
  const Spec& spec_;
  Outbox::Writer values_;
  Outbox::Writer nulls_;
  RowKeys::Lane keys_;
  std::vector<Converter> printers_;

  // The row in hand.
  std::string_view key_;
  std::vector<Cell> cells_;
  std::vector<Cell> null_cells_;
  TaskResult result_;
};

Staging::Staging(const Spec& spec, Schema stored, RowKeys& keys)
    : spec_(spec), stored_(std::move(stored)), largest_cell_(largest_cell(spec.access.properties)), keys_(keys) {
  for (size_t i = 0; i < stored_.size(); ++i) {
    names_.push_back(spec_.family + ":" + stored_[i].name);
    if (spec_.add_row_key || !std::ranges::contains(keys_.columns(), i)) cell_columns_.push_back(i);
  }
}

Staging::LastRows Staging::last_rows(uint64_t block) const {
  const ByteBuffer cell_set = values_.read(block);
  std::map<std::string_view, std::vector<Cell>> rows;
  for (std::string_view rest = cell_set.view(); !rest.empty();) {
    Row row = take_row(rest);
    rows[row.key] = std::move(row.cells);
  }
  LastRows last;
  for (const auto& [key, cells] : rows) {
    append_row(last.values, key, cells);
    // The cells are in the order of their columns.
    std::vector<Cell> nulls;
    auto cell = cells.begin();
    for (const size_t i : cell_columns_) {
      if (cell != cells.end() && cell->column == names_[i]) {
        ++cell;
      } else {
        nulls.push_back({.column = names_[i]});
      }
    }
    if (!nulls.empty()) append_row(last.nulls, key, nulls);
  }
  return last;
}

std::unique_ptr<LaneWriter> Staging::open_writer(int task) { return std::make_unique<Writer>(*this, task); }

}  // namespace ladle::hbase
