#include "capture/old_values.h"

#include <algorithm>
#include <unordered_map>

#include "connector/file_columns.h"
#include "engine/merge/row_bytes.h"
#include "engine/packed_rows.h"

namespace ladle::capture {
namespace {

constexpr size_t kMostOldBytes = size_t{64} << 20;

/// Shows the batches of one lane, in the given kinds.
class Showing final : public Sink {
 public:
  Showing(Schema columns, BatchHandler show) : columns_(std::move(columns)), show_(std::move(show)) {}

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    if (!std::ranges::equal(offered, columns_, equal_ignoring_case, &Column::name, &Column::name))
      throw NeedsCopy("its target has other columns than were written");
    return {.stored = columns_,
            .open = [this](const Packed&, const TaskContext&) { return std::make_unique<Lanes>(show_); }};
  }
  CommitResult commit() override { return {}; }

 private:
  struct Lane final : LaneWriter {
    explicit Lane(const BatchHandler& handler) : show(handler) {}
    void write(const Batch& batch, LossLog& /*losses*/) override { show(batch); }
    TaskResult close() override { return {}; }
    const BatchHandler& show;
  };

  struct Lanes final : Writer {
    explicit Lanes(const BatchHandler& handler) : show(handler) {}
    std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override { return std::make_unique<Lane>(show); }
    Staged close() override { return {}; }
    const BatchHandler& show;
  };

  Schema columns_;
  BatchHandler show_;
};

// A database's decimal may be NaN.
Schema with_digits(Schema columns) {
  for (Column& column : columns) column.kind = column.kind == Kind::kDecimal ? Kind::kNumberText : column.kind;
  return columns;
}

/// The key's part of some rows.
class KeyOf {
 public:
  KeyOf(const Schema& columns, std::span<const std::string> key)
      : places_(find_key(columns, key)),
        columns_(std::from_range, places_ | std::views::transform([&](size_t place) { return columns[place]; })),
        bytes_(columns_) {}

  void look_at(const Batch& batch) {
    keys_ = {.rows = batch.rows};
    for (const size_t place : places_) keys_.columns.push_back(batch.columns[place]);
  }
  std::string bytes(int64_t row) { return std::string(bytes_.of(keys_, row)); }
  void add_texts(int64_t row, std::map<std::string, std::vector<std::string>>& texts) const {
    for (const auto& [column, values] : std::views::zip(columns_, keys_.columns))
      texts[column.name].push_back(value_text(column, values, row).value_or(""));
  }

 private:
  std::vector<size_t> places_;
  Schema columns_;
  RowBytes bytes_;
  Batch keys_;
};

// `filling` has a row for each hole.
Array with_filling(const Column& column, const Array& values, std::span<const Hole> holes, const Array& filling) {
  const PackedRows packed(Schema{column});
  const Batch own{.columns = {values}};
  const Batch other{.columns = {filling}};
  ByteBuffer cells;
  for (int64_t row = 0, filled = 0; row < values.size(); ++row) {
    const bool is_hole = filled < std::ssize(holes) && holes[filled].row == row;
    packed.pack(is_hole ? other : own, is_hole ? filled++ : row, cells);
  }
  return packed.unpack(cells.view()).columns.front();
}

class OldRows {
 public:
  OldRows(const Lookup& lookup, const std::stop_token& stop)
      : columns_(with_digits(lookup.columns)), zone_(lookup.options.zone) {
    ReadRequest request{.keeps_instants = true, .rereads = true, .columns = names_of(columns_)};
    const Schema offered = with_digits(lookup.options.mapped(lookup.keys.schema()));
    KeyOf key(offered, lookup.key);
    Showing wanted(offered, [&](const Batch& batch) {
      key.look_at(batch);
      for (int64_t row = 0; row < batch.rows; ++row) {
        const auto [found, is_new] = by_key_.try_emplace(key.bytes(row));
        by_number_.push_back(&found->second);
        if (is_new) key.add_texts(row, request.sought);
      }
    });
    transfer(lookup.keys, wanted, lookup.options, stop, nullptr);

    const std::unique_ptr<Source> target = lookup.target.open(request, stop);
    target->begin({.columns = lookup.columns, .in_order = true});
    KeyOf old_key(columns_, lookup.key);
    Showing found(columns_, [&](const Batch& batch) { keep(batch, old_key, lookup.is_history); });
    transfer(*target, found, {.zone = zone_}, stop, nullptr);
    if (std::ranges::any_of(by_number_, [](const Row* row) { return row->packed.empty(); }))
      throw NeedsCopy("its target lacks a row whose unchanged values the log left out");
  }

  Array fill(const Column& column, const Array& values, std::span<const Hole> holes) const {
    const size_t place = std::ranges::find(columns_, column.name, &Column::name) - columns_.begin();
    if (place == columns_.size()) return values;
    std::string rows;
    for (const Hole& hole : holes) rows += by_number_.at(hole.old_row)->packed;
    LossLog losses;
    const Array old = make_converter(columns_[place], column, Zone(zone_), false)(packed_.unpack(rows).columns[place],
                                                                                  {.log = &losses});
    if (losses.refused())
      throw NeedsCopy(fmt::format("the log left out a value of '{}' that its target does not keep", column.name));
    return with_filling(column, values, holes, old);
  }

 private:
  struct Row {
    std::string packed;
    int64_t sequence = -1;
  };

  void keep(const Batch& batch, KeyOf& key, bool is_history) {
    const size_t sequences = std::ranges::find(columns_, event::kSequence, &Column::name) - columns_.begin();
    key.look_at(batch);
    for (int64_t row = 0; row < batch.rows; ++row) {
      const auto found = by_key_.find(key.bytes(row));
      const int64_t sequence = is_history ? batch.columns.at(sequences).get<int64_t>(row) : 0;
      if (found == by_key_.end() || found->second.sequence >= sequence) continue;
      ByteBuffer packed;
      packed_.pack(batch, row, packed);
      bytes_ += packed.size() - found->second.packed.size();
      if (bytes_ > kMostOldBytes) throw NeedsCopy("the log left out the unchanged values of too many rows");
      found->second = {.packed = std::string(packed.view()), .sequence = sequence};
    }
  }

  Schema columns_;
  PackedRows packed_{columns_};
  std::string zone_;
  std::unordered_map<std::string, Row> by_key_;
  std::vector<const Row*> by_number_;
  size_t bytes_ = 0;
};

}  // namespace

FillHoles fill_from_target(const Lookup& lookup, const std::stop_token& stop) try {
  return std::bind_front(&OldRows::fill, std::make_shared<const OldRows>(lookup, stop));
} catch (const NeedsCopy&) {
  throw;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kUsage) throw;
  throw NeedsCopy(fmt::format("the log left out values that cannot be read from its target ({})", error.what()));
}

Array fill_with_placeholder(const Column& column, const Array& values, std::span<const Hole> holes) {
  if (column.kind != Kind::kString && column.kind != Kind::kBinary)
    throw NeedsCopy(fmt::format("the log left out a value of '{}', for which there is no placeholder", column.name));
  return with_filling(column, values, holes, repeated("__debezium_unavailable_value", std::ssize(holes)));
}

}  // namespace ladle::capture
