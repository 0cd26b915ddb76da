#include "connector/table/incremental/overlap.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "connector/table/incremental/gaps.h"
#include "core/error.h"

namespace ladle {
namespace {

// No range of a table source is this.
constexpr std::string_view kOverlapSplit = "overlap";

// One for each row. Saved positions hold these, so the recipe may never change.
std::vector<uint64_t> digests_of(const Schema& schema, std::span<const size_t> columns, const Batch& batch) {
  LossLog ignored;
  std::vector<Array> printed;
  for (const size_t i : columns) {
    const Array& values = batch.columns[i];
    printed.push_back(
        schema[i].holds_bytes() ? values : make_printer(schema[i], Zone())(values, {.log = &ignored, .column = i}));
  }
  std::vector<uint64_t> digests;
  for (int64_t row = 0; row < batch.rows; ++row) {
    std::string text;
    for (const Array& values : printed)
      text += values.is_null(row) ? "-" : fmt::format("{}:{}", values.bytes(row).size(), values.bytes(row));
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    digests.push_back(load_little<uint64_t>(reinterpret_cast<const char*>(digest.data())));
  }
  return digests;
}

class OverlapReader final : public Reader {
 public:
  OverlapReader(std::unique_ptr<RowReader> fresh, const PlannedRows& rows, OverlapWork work,
                std::span<db::Connection*> connections)
      : work_(std::move(work)), fresh_(std::move(fresh)), delivered_(fresh_->delivered()), key_(rows.selection.key) {
    if (work_.remembered) remember(RowReader({.selection = *work_.remembered, .wishes = rows.wishes}, connections));
    if (!work_.reread) return;
    const auto is_read = [&](const std::string& name) {
      return std::ranges::contains(delivered_, name, &Column::name);
    };
    if (work_.merges && !std::ranges::all_of(work_.old.columns, is_read)) work_.old.delivered.clear();
    known_by_ = columns_named(work_.old.delivered.empty() ? std::vector<std::string>() : work_.old.columns);
    known_.insert(work_.old.delivered.begin(), work_.old.delivered.end());
    reread_ = std::make_unique<RowReader>(PlannedRows{.selection = *work_.reread, .wishes = rows.wishes}, connections);
  }

  void read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    const bool is_fresh = split.text != kOverlapSplit;
    (is_fresh ? fresh_ : reread_)->read(lane, is_fresh ? split : Split(), losses, [&](Batch batch) {
      // A refusal names its row by its place in the batch, and ends the run.
      if (!losses.refused()) batch = is_fresh ? outside_gaps(std::move(batch)) : undelivered(batch);
      handler(std::move(batch));
    });
  }

  void interrupt() noexcept override { fresh_->interrupt(); }
  bool may_reconnect(const Split& split) const override {
    return split.text != kOverlapSplit && fresh_->may_reconnect(split);
  }
  bool reconnect(int lane) override { return fresh_->reconnect(lane); }

  Packed close() override {
    fresh_->close();
    return work_.remembered ? pack(next_) : Packed();
  }

 private:
  std::vector<size_t> columns_named(const std::vector<std::string>& names) const {
    std::vector<size_t> columns;
    for (const std::string& name : names) {
      columns.push_back(std::ranges::find(delivered_, name, &Column::name) - delivered_.begin());
      if (columns.back() == delivered_.size()) {
        fail(ErrorKind::kUsage,
             "Column '{}' is no longer imported, and the job knows its latest rows by it. Create the job anew, with "
             "--last-value '{}'.",
             name, work_.last_value);
      }
    }
    return columns;
  }

  // Once this run is published, all of these rows will have been delivered, by it or before it.
  void remember(RowReader rows) {
    for (const size_t i : work_.takes_versions ? std::vector<size_t>() : key_)
      next_.columns.push_back(delivered_[i].name);
    if (next_.columns.empty()) next_.columns = names_of(delivered_);
    const std::vector<size_t> columns = columns_named(next_.columns);
    LossLog losses(work_.allowed, delivered_.size());
    rows.read(0, {}, losses, [&](const Batch& batch) {
      losses.take_refusals();
      next_.delivered.append_range(digests_of(delivered_, columns, batch));
    });
  }

  Batch outside_gaps(Batch batch) const {
    if (work_.gaps.empty()) return batch;
    const Column& column = delivered_[key_.at(0)];
    const Array& ids = batch.columns[key_.at(0)];
    std::vector<int64_t> kept;
    for (int64_t row = 0; row < batch.rows; ++row) {
      std::optional<Int128> id;
      if (column.kind == Kind::kInt32 || column.kind == Kind::kInt64) {
        id = column.kind == Kind::kInt32 ? ids.get<int32_t>(row) : ids.get<int64_t>(row);
      } else {
        id = parse_integer<Int128>(value_text(column, ids, row).value_or(""));
      }
      if (!id || !is_within(work_.gaps, *id)) kept.push_back(row);
    }
    return std::ssize(kept) == batch.rows ? batch : take_rows(delivered_, batch, kept);
  }

  Batch undelivered(const Batch& batch) {
    const std::vector<uint64_t> digests = digests_of(delivered_, known_by_, batch);
    std::vector<int64_t> kept;
    for (int64_t row = 0; row < batch.rows; ++row) {
      const auto known = known_.find(digests[row]);
      if (known == known_.end()) {
        kept.push_back(row);
      } else {
        known_.erase(known);
      }
    }
    return take_rows(delivered_, batch, kept);
  }

  OverlapWork work_;
  std::unique_ptr<RowReader> fresh_;
  std::unique_ptr<RowReader> reread_;
  Schema delivered_;
  std::vector<size_t> key_;
  Overlap next_;
  std::vector<size_t> known_by_;
  std::unordered_multiset<uint64_t> known_;  // A table with no key may have equal rows.
};

}  // namespace

Split overlap_split() { return {std::string(kOverlapSplit)}; }

std::unique_ptr<Reader> with_overlap(std::unique_ptr<RowReader> fresh, const PlannedRows& rows, OverlapWork work,
                                     std::span<db::Connection*> connections) {
  if (!work.reread && !work.remembered && work.gaps.empty()) return fresh;
  return std::make_unique<OverlapReader>(std::move(fresh), rows, std::move(work), connections);
}

}  // namespace ladle
