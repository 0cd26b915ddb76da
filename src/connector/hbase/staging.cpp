#include "connector/hbase/staging.h"

#include <algorithm>

#include "connector/hbase/cell_set.h"
#include "core/error.h"
#include "core/strings.h"
#include "types/big_decimal.h"

namespace ladle::hbase {
namespace {

constexpr char kKeySeparator = '_';
constexpr size_t kLongestKey = 32'767;
// The lengths, time and type that HBase counts in a cell's size.
constexpr int64_t kCellOverhead = 24;
constexpr size_t kContestMemory = size_t{128} << 20;

constexpr Misfit kNoRowKey{.loss = Loss::kInvalid};
constexpr Misfit kCellMisfit{.loss = Loss::kInvalid, .problem = "does not fit"};
constexpr Misfit kAmbiguousKey{.loss = Loss::kDelimiters, .problem = "holds the separator"};

Converter cell_printer(const Column& column, const Layout& layout) {
  if (column.kind == Kind::kBinary && layout.raw_binary) return make_printer(column.as(Kind::kString), Zone());
  if (column.kind == Kind::kNumberText && !layout.plain_decimals) return spell_like_big_decimal;
  return make_printer(column, Zone(layout.zone));
}

// A key can be taken apart again if only one of its parts may hold the separator. The last part of text gets that
// right.
std::vector<size_t> parts_without_separator(const Layout& layout) {
  std::vector<size_t> parts;
  for (const size_t i : layout.key) {
    const Kind kind = layout.stored[i].kind;
    if (layout.is_partial && (kind == Kind::kString || (kind == Kind::kBinary && layout.raw_binary)))
      parts.push_back(i);
  }
  if (!parts.empty()) parts.pop_back();
  return parts;
}

}  // namespace

class Staging::Writer final : public LaneWriter {
 public:
  Writer(Staging& staging, int task)
      : staging_(staging),
        layout_(staging.layout_),
        task_(task),
        values_(staging.values_, task),
        nulls_(staging.nulls_, task),
        keys_(staging.contest_),
        plain_parts_(parts_without_separator(layout_)) {
    for (size_t i = 0; i < layout_.stored.size(); ++i) {
      printers_.push_back(cell_printer(layout_.stored[i], layout_));
      names_.push_back(layout_.family + ":" + layout_.stored[i].name);
      if (layout_.add_row_key || !std::ranges::contains(layout_.key, i)) cell_columns_.push_back(i);
    }
  }

  void write(const Batch& batch, LossLog& losses) override {
    std::vector<Array> texts;
    texts.reserve(printers_.size());
    for (size_t i = 0; i < printers_.size(); ++i)
      texts.push_back(printers_[i](batch.columns[i], {.log = &losses, .column = i}));
    for (int64_t row = 0; row < batch.rows; ++row, ++result_.rows) {
      if (make_key(texts, row, losses) && make_cells(texts, row, losses)) stage();
    }
  }

  TaskResult close() override {
    values_.seal();
    nulls_.seal();
    keys_.flush();
    return result_;
  }

 private:
  bool make_key(const std::vector<Array>& texts, int64_t row, LossLog& losses) {
    key_.clear();
    for (const size_t i : layout_.key) {
      if (texts[i].is_null(row)) {
        losses.report(i, row, kCellMisfit,
                      "it is NULL, which no part of an HBase row key may be. Leave such rows out with --where.");
        return false;
      }
      (key_ += texts[i].bytes(row)) += kKeySeparator;
    }
    key_.pop_back();
    for (const size_t i : plain_parts_) {
      if (!texts[i].bytes(row).contains(kKeySeparator)) continue;
      losses.report(i, row, kAmbiguousKey,
                    "it holds the '_' that joins the row key's parts, so the row could overwrite another that an "
                    "earlier run wrote. Join the parts with another character in a --query.");
    }
    if (!key_.empty() && key_.size() <= kLongestKey) return true;
    losses.report(layout_.key.front(), row, kNoRowKey,
                  fmt::format("the row key has {} bytes, and HBase takes 1 to {}.", with_commas(std::ssize(key_)),
                              with_commas(kLongestKey)));
    return false;
  }

  bool make_cells(const std::vector<Array>& texts, int64_t row, LossLog& losses) {
    cells_.clear();
    null_cells_.clear();
    bool fits = true;
    const auto add = [&](size_t i) {
      if (texts[i].is_null(row)) {
        null_cells_.push_back({.column = names_[i]});
        return;
      }
      const Cell& cell = cells_.emplace_back(names_[i], texts[i].bytes(row));
      const int64_t size = kCellOverhead + std::ssize(key_) + std::ssize(cell.column) + std::ssize(cell.value);
      result_.bytes += std::ssize(cell.value);
      if (size > layout_.largest_cell) [[unlikely]] {
        report_size(i, row, size, losses);
        fits = false;
      }
    };
    std::ranges::for_each(cell_columns_, add);
    // HBase has no row without a cell.
    if (cells_.empty()) {
      std::ranges::for_each(layout_.key, add);
      ++staging_.bare_rows_;
    }
    return fits;
  }

  void report_size(size_t column, int64_t row, int64_t size, LossLog& losses) const {
    const bool is_hex = layout_.stored[column].kind == Kind::kBinary && !layout_.raw_binary;
    losses.report(column, row, kCellMisfit,
                  fmt::format("its cell has {} bytes, and HBase takes {}. Raise hbase.client.keyvalue.maxsize and "
                              "hbase.server.keyvalue.maxsize, in the cluster and here{}.",
                              with_commas(size), with_commas(layout_.largest_cell),
                              is_hex ? ", or use --hbase-binary raw, which takes a third as much" : ""));
  }

  void stage() {
    // The place says where the row can be found again, and one digest for all rows means that none ties.
    const RowPlace place{.file = static_cast<uint32_t>(task_),
                         .size = static_cast<uint32_t>(values_.records().size()),
                         .start = static_cast<int64_t>(values_.block()),
                         .row = result_.rows};
    keys_.enter(key_, place, 1);
    result_.bytes += std::ssize(key_);
    append_row(values_.records(), key_, cells_);
    values_.end_record();
    if (!layout_.delete_nulls || null_cells_.empty()) return;
    append_row(nulls_.records(), key_, null_cells_);
    nulls_.end_record();
  }

  Staging& staging_;
  const Layout& layout_;
  int task_;
  Outbox::Writer values_;
  Outbox::Writer nulls_;
  KeyContest::Entrance keys_;
  std::vector<size_t> plain_parts_;
  std::vector<size_t> cell_columns_;
  std::vector<Converter> printers_;
  std::vector<std::string> names_;

  // The row in hand.
  std::string key_;
  std::vector<Cell> cells_;
  std::vector<Cell> null_cells_;
  TaskResult result_;
};

Staging::Staging(Layout layout, int tasks)
    : layout_(std::move(layout)), tasks_(tasks), contest_(tasks, 0, Repeats::kLastFileWins, kContestMemory) {}

std::unique_ptr<LaneWriter> Staging::open_writer(int task) { return std::make_unique<Writer>(*this, task); }

Staging::Duplicates Staging::find_duplicates(const std::stop_token& stop) {
  contest_.decide(tasks_, stop);
  Duplicates duplicates;
  for (int task = 0; task < tasks_; ++task) {
    duplicates.rows += contest_.losers_in(task);
    KeyContest::Losers losers(contest_, task);
    const RowPlace* place = duplicates.example_key.empty() ? losers.peek() : nullptr;
    if (place == nullptr) continue;
    const ByteBuffer block = values_.read(place->start);
    std::string_view rows = block.view().substr(place->size);
    duplicates.example_key = take_row(rows).key;
  }
  return duplicates;
}

}  // namespace ladle::hbase
