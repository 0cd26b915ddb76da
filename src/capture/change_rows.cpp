#include "capture/change_rows.h"

#include <array>

#include "connector/upkeep.h"

namespace ladle::capture {
namespace {

// In the order of Event.
constexpr std::array kEventNames = {event::kInsert, event::kUpdate, event::kDelete, event::kTruncate, event::kBefore};

/// Gathers records until they make a batch. `finish` is given those that it has, with their cells gone.
class Batcher {
 public:
  using Finish = std::function<void(Batch, std::span<const Record>)>;

  /// `fetches` must outlive it.
  Batcher(std::span<const db::Fetch> fetches, LossLog& losses, Finish finish)
      : handler_([this, finish = std::move(finish)](Batch batch) {
          batch.holes = std::exchange(holes_, {});
          finish(std::move(batch), records_);
        }),
        grid_(fetches, losses, handler_) {}

  void add(const Record& record) {
    const size_t start = bytes_.size();
    bytes_.append(record.cells);
    std::string_view cells = bytes_.view().substr(start);
    db::Cell* cell = grid_.add_row();
    for (size_t column = 0; column < grid_.width(); ++column, cell += grid_.stride()) {
      const db::Value value = take_cell(cells);
      *cell = {.offset = static_cast<uint32_t>(value.data - bytes_.data()),
               .size = std::max(value.size, db::Cell::kNull)};
      if (value.size == db::Value::kAbsent) [[unlikely]]
        holes_.push_back({.row = std::ssize(records_), .column = column, .old_row = record.old_row});
    }
    records_.push_back({.event = record.event, .transaction = record.transaction});
    if (grid_.full() || bytes_.size() >= grid_.batch_bytes()) flush();
  }

  void flush() {
    grid_.flush(bytes_.data());
    bytes_.clear();
    records_.clear();
  }

 private:
  BatchHandler handler_;
  db::CellGrid grid_;
  ByteBuffer bytes_;
  std::vector<Record> records_;
  std::vector<Hole> holes_;
};

}  // namespace

const Schema& event_columns() {
  static const Schema columns{{.name = std::string(event::kOperation), .jdbc = JdbcType::kVarChar},
                              {.name = std::string(event::kTime), .kind = Kind::kInstant, .jdbc = JdbcType::kTimestamp},
                              {.name = std::string(event::kPosition), .jdbc = JdbcType::kVarChar},
                              {.name = std::string(event::kSequence), .kind = Kind::kInt64, .jdbc = JdbcType::kBigInt}};
  return columns;
}

class ChangeRows::Decoding final : public Reader {
 public:
  explicit Decoding(const ChangeRows& rows) : rows_(rows), sequence_(rows.part_.first_sequence) {}

  void read(int /*lane*/, const Split& /*split*/, LossLog& losses, const BatchHandler& handler) override {
    read_keys(handler);
    if (rows_.part_.is_of_old_keys) return;
    Batcher batcher(rows_.fetches_, losses, [&](Batch batch, std::span<const Record> records) {
      for (Hole& hole : batch.holes) hole.old_row += rows_.part_.first_old_row;
      if (rows_.rules_.is_history) add_events(records, batch);
      handler(std::move(batch));
    });
    rows_.changes_.read_rows([&](const Record& record) { batcher.add(record); });
    batcher.flush();
  }

 private:
  void read_keys(const BatchHandler& handler) const {
    const std::vector<size_t>& key = rows_.rules_.key;
    if (key.empty()) return;
    const std::vector<db::Fetch> fetches(std::from_range,
                                         key | std::views::transform([&](size_t i) { return rows_.fetches_[i]; }));
    LossLog ignored({}, 0);
    Batcher batcher(fetches, ignored, [&](const Batch& keys, std::span<const Record> /*records*/) {
      Batch batch{.rows = keys.rows, .deletes = !rows_.part_.is_of_old_keys};
      for (const db::Fetch& fetch : rows_.fetches_) batch.columns.push_back(all_null(fetch.column, keys.rows));
      for (size_t i = 0; i < key.size(); ++i) batch.columns[key[i]] = keys.columns[i];
      for (size_t i = 0; rows_.rules_.is_history && i < event_columns().size(); ++i)
        batch.columns.push_back(all_null(event_columns()[i], keys.rows));
      handler(std::move(batch));
    });
    if (rows_.part_.is_of_old_keys) {
      for (const std::string& cells : rows_.changes_.old_keys()) batcher.add({.cells = cells});
    } else {
      rows_.changes_.read_deletions([&](const Record& record) { batcher.add(record); });
    }
    batcher.flush();
  }

  void add_events(std::span<const Record> records, Batch& batch) {
    std::vector<ArrayBuilder> builders;
    builders.reserve(event_columns().size());
    for (const Column& column : event_columns()) builders.emplace_back(column, batch.rows);
    for (int64_t row = 0; row < batch.rows; ++row) {
      const db::Transaction& transaction = rows_.window_.transaction(records[row].transaction);
      builders[0].set_bytes(row, kEventNames.at(std::to_underlying(records[row].event)));
      store_little(builders[1].values() + (row * sizeof(int64_t)), transaction.time);
      builders[2].set_bytes(row, transaction.shown);
      store_little(builders[3].values() + (row * sizeof(int64_t)), sequence_++);
    }
    for (ArrayBuilder& builder : builders) batch.columns.push_back(builder.finish());
  }

  const ChangeRows& rows_;
  int64_t sequence_;
};

ReadPlan ChangeRows::plan(std::span<const Wish> wishes) {
  fetches_.clear();
  for (const auto& [choose, wish] : std::views::zip(table_.fetches, wishes)) fetches_.push_back(choose(wish));
  ReadPlan plan{.delivered = {std::from_range, fetches_ | std::views::transform(&db::Fetch::column)},
                .key = rules_.key,
                .open = [this](const Packed&, const TaskContext&) { return std::make_unique<Decoding>(*this); }};
  if (rules_.is_history) plan.delivered.append_range(event_columns());
  return plan;
}

}  // namespace ladle::capture
