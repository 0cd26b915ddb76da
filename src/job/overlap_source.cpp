#include "job/overlap_source.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "connector/parcel.h"
#include "connector/table_source.h"
#include "core/error.h"
#include "job/gaps.h"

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

/// What is to be done besides reading the fresh rows, in the same snapshot as them.
struct OverlapWork {
  /// The old overlap's rows, and those of them that have been delivered.
  std::optional<Selection> reread;
  Overlap old;
  /// The new overlap's rows.
  std::optional<Selection> remembered;
  /// The next run looks for these ids, so a row that has one only in a later snapshot than the plan's must wait for it.
  std::vector<Gap> gaps;
  IncrementalMode mode = IncrementalMode::kAppend;
  AllowedLosses allowed;
  std::string last_value;
};

class OverlapSource final : public Source, public DivisibleSource {
 public:
  /// `next` gets the columns and digests of the rows to remember. Without it, they are in the receipt.
  OverlapSource(std::unique_ptr<Source> fresh, OverlapWork work, Overlap* next,
                std::vector<db::Connection*> connections)
      : work_(std::move(work)),
        next_(next != nullptr ? *next : own_),
        connections_(std::move(connections)),
        fresh_(std::move(fresh)) {}

  Schema schema() override { return fresh_->schema(); }

  Plan plan(std::span<const Wish> wishes) override {
    Plan plan = fresh_->plan(wishes);
    if (delegated_) return plan;
    delivered_ = plan.delivered;
    if (!work_.gaps.empty()) id_column_ = plan.key.at(0);
    if (work_.remembered) remember(*work_.remembered, plan, wishes);
    if (work_.reread) {
      known_by_ = columns_named(work_.old.delivered.empty() ? std::vector<std::string>() : work_.old.columns);
      known_.insert(work_.old.delivered.begin(), work_.old.delivered.end());
      reread_ = in_one_piece(*work_.reread, wishes);
      plan.splits.insert(plan.splits.begin(), {std::string(kOverlapSplit)});
    }
    return plan;
  }

  // The tasks' snapshot may be later than ours, so the first of them does all of the work on overlaps.
  void delegate() override { delegated_ = true; }
  std::vector<Brief> divide(const Plan& plan, int tasks) override {
    std::vector<Brief> briefs = dynamic_cast<DivisibleSource&>(*fresh_).divide(plan, tasks);
    OverlapWork work = work_;
    for (Brief& brief : briefs) {
      brief = {.kind = Brief::kOverlapSource, .details = pack(std::pair(brief, work))};
      work = {.gaps = work_.gaps};
    }
    return briefs;
  }
  std::string receipt() const override { return work_.remembered ? pack(own_) : ""; }
  void adopt(const std::string& receipt) override {
    if (receipt.empty()) return;
    auto found = unpack<Overlap>(receipt);
    next_.columns = std::move(found.columns);
    next_.delivered = std::move(found.delivered);
  }

  std::optional<int64_t> expected_rows() override { return fresh_->expected_rows(); }

  void read(int reader, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    const bool is_fresh = split.text != kOverlapSplit;
    (is_fresh ? fresh_ : reread_)->read(reader, is_fresh ? split : Split(), losses, [&](Batch batch) {
      // A refusal names its row by its place in the batch, and ends the run.
      if (!losses.refused()) batch = is_fresh ? outside_gaps(std::move(batch)) : undelivered(batch);
      handler(std::move(batch));
    });
  }

  void finish() override { fresh_->finish(); }
  void interrupt() noexcept override { fresh_->interrupt(); }

 private:
  std::unique_ptr<Source> in_one_piece(Selection selection, std::span<const Wish> wishes) const {
    selection.split_key.reset();
    std::unique_ptr<Source> source = make_table_source(std::move(selection), connections_);
    source->plan(wishes);
    return source;
  }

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
  void remember(const Selection& rows, const Plan& plan, std::span<const Wish> wishes) const {
    // An append takes each row once, where lastmodified takes each version of it.
    if (work_.mode == IncrementalMode::kAppend) {
      for (const size_t i : plan.key) next_.columns.push_back(delivered_[i].name);
    }
    if (next_.columns.empty()) next_.columns = names_of(delivered_);
    const std::vector<size_t> columns = columns_named(next_.columns);
    LossLog losses(work_.allowed, delivered_.size());
    in_one_piece(rows, wishes)->read(0, {}, losses, [&](const Batch& batch) {
      losses.take_refusals();
      next_.delivered.append_range(digests_of(delivered_, columns, batch));
    });
  }

  Batch outside_gaps(Batch batch) const {
    if (work_.gaps.empty()) return batch;
    const Column& column = delivered_[id_column_];
    const Array& ids = batch.columns[id_column_];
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
  Overlap own_;
  Overlap& next_;
  bool delegated_ = false;
  std::vector<db::Connection*> connections_;
  std::unique_ptr<Source> fresh_;
  std::unique_ptr<Source> reread_;
  Schema delivered_;
  size_t id_column_ = 0;
  std::vector<size_t> known_by_;
  std::unordered_multiset<uint64_t> known_;  // A table with no key may have equal rows.
};

}  // namespace

std::unique_ptr<Source> make_overlap_source(const CheckedRows& rows, const IncrementalSpec& spec, Increment& increment,
                                            const AllowedLosses& allowed, std::vector<db::Connection*> connections) {
  OverlapWork work{.gaps = increment.next.gaps,
                   .mode = spec.mode,
                   .allowed = allowed,
                   .last_value = spec.from.last_value.value_or("")};
  if (spec.from.overlap && !increment.reread.empty()) {
    work.reread = rows.narrowed(increment.reread);
    work.old = *spec.from.overlap;
  }
  auto& next = increment.next.overlap;
  if (!increment.remembered.empty()) work.remembered = rows.narrowed(increment.remembered);
  std::unique_ptr<Source> fresh =
      make_table_source(rows.narrowed(increment.fresh.empty() ? std::string(kNoRows) : increment.fresh), connections);
  return std::make_unique<OverlapSource>(std::move(fresh), std::move(work), next ? &*next : nullptr,
                                         std::move(connections));
}

std::unique_ptr<Source> make_overlap_task_source(const Brief& brief, const TaskContext& context) {
  auto [fresh, work] = unpack<std::pair<Brief, OverlapWork>>(brief.details);
  return std::make_unique<OverlapSource>(make_table_task_source(fresh, context), std::move(work), nullptr,
                                         std::vector{context.reader});
}

}  // namespace ladle
