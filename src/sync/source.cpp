#include "sync/source.h"

#include <algorithm>
#include <ranges>

#include "capture/change_rows.h"
#include "connector/file_columns.h"
#include "core/clock.h"
#include "sync/mask.h"

namespace ladle::sync {
namespace {

size_t place_of(const Schema& schema, const std::string& name) {
  return std::ranges::find(schema, name, &Column::name) - schema.begin();
}

void require_same_columns(const Schema& first, const Schema& other, const std::string& a, const std::string& b) {
  for (const auto& [these, those] : {std::pair(&first, &other), std::pair(&other, &first)}) {
    for (const Column& column : *these) {
      const size_t twin = place_of(*those, column.name);
      if (twin < those->size() && same_values(column, (*those)[twin])) continue;
      fail(ErrorKind::kUsage,
           "The shards '{}' and '{}' differ in the column '{}'. Make them alike, or leave it out with 'columns'.", a, b,
           column.name);
    }
  }
}

// An event column for the rows of a copy.
Array copied_events(const Column& column, std::string_view operation, int64_t time, int64_t sequence, int64_t rows) {
  if (column.name == event::kOperation) return repeated(std::string(operation), rows);
  if (column.name == event::kPosition) return all_null(column, rows);
  ArrayBuilder numbers(column, rows);
  for (int64_t row = 0; row < rows; ++row)
    store_little(numbers.values() + (row * sizeof(int64_t)), column.name == event::kTime ? time : sequence);
  return numbers.finish();
}

}  // namespace

/// A split is the number of a shard, a colon, and that shard's own split.
class TargetRows::ShardsReader final : public Reader {
 public:
  ShardsReader(const TargetRows& rows, const std::vector<std::string>& details, const TaskContext& context)
      : rows_(rows) {
    for (const auto& [plan, own] : std::views::zip(rows.plans_, details)) readers_.push_back(plan.open({own}, context));
  }

  void read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    const auto [shard, own] = parts_of(split);
    const Schema& from = rows_.plans_[shard].delivered;
    std::vector<std::function<Array(const Batch&)>> makers;
    // What goes wrong with a value that nobody gets is of no account.
    std::vector<size_t> places(from.size(), SIZE_MAX);
    for (const Made& made : rows_.delivered_) {
      const size_t column = place_of(from, made.column.name);
      if (column < from.size() && made.making != Making::kNull) places[column] = makers.size();
      makers.push_back(maker_of(made, shard, column, {.log = &losses, .column = makers.size()}));
    }
    if (lane == 0 && std::exchange(truncates_, false)) handler(truncation());
    LossLog found = losses.apart();
    readers_[shard]->read(lane, own, found, [&](const Batch& batch) {
      losses.take_from(found, places);
      Batch shaped{.rows = batch.rows, .deletes = batch.deletes};
      for (const auto& make : makers) shaped.columns.push_back(make(batch));
      if (!batch.holes.empty()) fill(batch.holes, places, shaped);
      rows_.rows_ += batch.rows;
      handler(std::move(shaped));
    });
  }

  void interrupt() noexcept override {
    for (const auto& reader : readers_) reader->interrupt();
  }

  // Rows that were delivered are known by their values, which a mask may make alike.
  bool may_reconnect(const Split& split) const override {
    return readers_.size() == 1 && rows_.shape_.masks.empty() && !rows_.shape_.is_history &&
           readers_.front()->may_reconnect(parts_of(split).second);
  }
  bool reconnect(int lane) override { return readers_.front()->reconnect(lane); }

  Packed close() override {
    std::vector<std::string> results;
    results.reserve(readers_.size());
    for (const auto& reader : readers_) results.push_back(reader->close().bytes);
    return pack(results);
  }

 private:
  static std::pair<size_t, Split> parts_of(const Split& split) {
    return {std::stoul(split.text), {split.text.substr(split.text.find(':') + 1)}};
  }

  Batch truncation() const {
    Batch batch{.rows = 1};
    const int64_t sequence = rows_.shape_.log.sequence_of_copy - 1;
    for (const auto& [column, making] : rows_.delivered_) {
      batch.columns.push_back(making == Making::kEvent ? copied_events(column, event::kTruncate, time_, sequence, 1)
                                                       : all_null(column, 1));
    }
    return batch;
  }

  // After the masks, since the target has only masked values.
  void fill(std::span<const Hole> holes, std::span<const size_t> places, Batch& shaped) const {
    std::map<size_t, std::vector<Hole>> by_place;
    for (const Hole& hole : holes) by_place[places[hole.column]].push_back(hole);
    by_place.erase(SIZE_MAX);
    for (const auto& [place, own] : by_place)
      shaped.columns[place] = rows_.shape_.log.fill(rows_.delivered_[place].column, shaped.columns[place], own);
  }

  std::function<Array(const Batch&)> maker_of(const Made& made, size_t shard, size_t column,
                                              ColumnLosses losses) const {
    if (made.making == Making::kNull) return [&made](const Batch& batch) { return all_null(made.column, batch.rows); };
    if (made.making == Making::kLabel)
      return [&label = rows_.shape_.labels[shard]](const Batch& batch) { return repeated(label, batch.rows); };
    if (made.making == Making::kEvent && column == rows_.plans_[shard].delivered.size()) {
      return [this, &made](const Batch& batch) {
        return copied_events(made.column, event::kRead, time_, rows_.shape_.log.sequence_of_copy, batch.rows);
      };
    }
    const Column& from = rows_.plans_[shard].delivered.at(column);
    const Converter convert =
        made.making == Making::kCopy || made.making == Making::kEvent
            ? make_converter(from, made.column, Zone(), false)
            : make_hasher(from, made.making == Making::kKeyedHash ? rows_.shape_.mask_key : std::nullopt);
    return [=](const Batch& batch) { return convert(batch.columns[column], losses); };
  }

  const TargetRows& rows_;
  std::vector<std::unique_ptr<Reader>> readers_;
  bool truncates_ = rows_.shape_.log.truncates;
  int64_t time_ = now_millis() * 1000;
};

TargetRows::TargetRows(std::span<Source* const> shards, Shape shape) : shards_(shards), shape_(std::move(shape)) {
  const Schema first = shards_.front()->schema();
  for (size_t i = 1; i < shards_.size(); ++i)
    require_same_columns(first, shards_[i]->schema(), shape_.labels.front(), shape_.labels[i]);
  for (const Column& column : first) {
    if (equal_ignoring_case(column.name, shape_.shard_column))
      fail(ErrorKind::kUsage, "'{}' has a column '{}' already. Give the shard-column another name.",
           shape_.labels.front(), column.name);
    offered_.push_back(made_from(column));
  }
  if (!shape_.shard_column.empty())
    offered_.push_back({.column = {.name = shape_.shard_column, .jdbc = JdbcType::kVarChar}, .making = Making::kLabel});
  for (const Column& column : shape_.is_history ? capture::event_columns() : Schema()) {
    if (std::ranges::contains(first, column.name, [](const Column& own) { return lower(own.name); }))
      fail(ErrorKind::kUsage, "'{}' has a column '{}' already. Leave it out with 'columns'.", shape_.labels.front(),
           column.name);
    offered_.push_back({.column = column, .making = Making::kEvent});
  }
}

TargetRows::Made TargetRows::made_from(const Column& column) const {
  const auto mask = shape_.masks.find(lower(column.name));
  if (mask == shape_.masks.end()) return {.column = column};
  if (mask->second == "null") return {.column = column, .making = Making::kNull};
  return {.column = {.name = column.name, .jdbc = JdbcType::kVarChar},
          .making = mask->second == "sha256" ? Making::kHash : Making::kKeyedHash};
}

void TargetRows::arrange(const std::vector<KeptColumn>& columns) {
  const std::vector<Made> own = std::exchange(offered_, {});
  for (const KeptColumn& kept : columns) {
    const auto made = std::ranges::find(own, kept.column.name, [](const Made& each) { return each.column.name; });
    offered_.push_back(made != own.end() ? *made : Made{.column = kept.column, .making = Making::kNull});
  }
}

// A key that has lost a part tells no rows apart.
std::vector<std::string> TargetRows::key() const {
  std::vector<std::string> names = shape_.key.empty() ? shards_.front()->facts().primary_key : shape_.key;
  const auto has_values = [&](const std::string& name) {
    return std::ranges::any_of(offered_, [&](const Made& made) {
      return equal_ignoring_case(made.column.name, name) && made.making != Making::kNull;
    });
  };
  if (!std::ranges::all_of(names, has_values)) return {};
  if (!names.empty() && !shape_.shard_column.empty() && !std::ranges::contains(names, shape_.shard_column))
    names.push_back(shape_.shard_column);
  return names;
}

SourceFacts TargetRows::facts() {
  SourceFacts facts = shards_.front()->facts();
  facts.primary_key = key();
  facts.identity = shape_.identity + "\n" + join(shape_.labels, "\n") + "\n" + facts.identity;
  for (const auto& [column, mask] : shape_.masks) facts.identity += fmt::format("\n{}={}", column, mask);
  facts.declarations = [this, of_first = facts.declarations] {
    if (!declarations_) declarations_ = of_first();
    db::Target table = *declarations_;
    const std::vector<db::TargetColumn> own = std::exchange(table.columns, {});
    for (const auto& [column, making] : offered_) {
      const auto found =
          std::ranges::find(own, column.name, [](const db::TargetColumn& each) { return each.column.name; });
      db::TargetColumn& declared =
          table.columns.emplace_back(found == own.end() ? db::TargetColumn{.column = column} : *found);
      if (making == Making::kHash || making == Making::kKeyedHash) declared.sql_type.clear();
      // Another shard may be less strict than the first.
      declared.is_not_null = making == Making::kLabel || (declared.is_not_null && making != Making::kNull);
    }
    if (shards_.size() > 1 || !shape_.shard_column.empty()) table.unique_keys.clear();
    return table;
  };
  return facts;
}

bool TargetRows::is_idle() const { return std::ranges::all_of(shards_, &Source::is_idle); }

Schema TargetRows::schema() { return {std::from_range, offered_ | std::views::transform(&Made::column)}; }

ReadPlan TargetRows::plan(std::span<const Wish> wishes) {
  const Schema offered = schema();
  plans_.clear();
  on_giving_way_.clear();
  const std::stop_source given_way;
  ReadPlan plan{.readers = 1, .why_local = "A sync runs on this machine", .given_way = given_way.get_token()};
  for (Source* shard : shards_) {
    std::vector<Wish> own;
    for (const Column& column : shard->schema()) {
      const size_t place = place_of(offered, column.name);
      // Digits let NaN through, and a mask needs no more.
      const Wish plain{.kind = column.kind == Kind::kDecimal ? Kind::kNumberText : column.kind};
      own.push_back(offered_.at(place).making == Making::kCopy ? wishes[place] : plain);
    }
    const ReadPlan& planned = plans_.emplace_back(shard->plan(own));
    plan.readers = std::max(plan.readers, planned.readers);
    on_giving_way_.emplace_back(planned.given_way, [given_way] { given_way.request_stop(); });
  }

  const ReadPlan& first = plans_.front();
  delivered_ = offered_;
  for (const Column& column : first.delivered) {
    const size_t place = place_of(offered, column.name);
    if (place < offered.size() && offered_[place].making == Making::kCopy) delivered_[place].column = column;
    if (place == offered.size() && shards_.size() == 1) delivered_.push_back(made_from(column));
  }
  plan.delivered = {std::from_range, delivered_ | std::views::transform(&Made::column)};
  std::vector<std::string> naming;
  naming.reserve(first.key.size() + 1);
  for (const size_t part : first.key) naming.push_back(first.delivered[part].name);
  if (!naming.empty()) naming.push_back(shape_.shard_column);
  for (const std::string& name : naming) {
    if (const size_t place = place_of(plan.delivered, name); place < delivered_.size()) plan.key.push_back(place);
  }
  plan.zone = first.zone;
  plan.open = [this](const Packed& details, const TaskContext& context) {
    return std::make_unique<ShardsReader>(*this, unpack<std::vector<std::string>>(details), context);
  };
  return plan;
}

std::vector<Share> TargetRows::divide(int /*tasks*/) {
  std::vector<std::string> details;
  std::vector<Split> splits;
  for (Source* shard : shards_) {
    Share share = std::move(shard->divide(1).at(0));
    for (const Split& split : share.splits) splits.push_back({fmt::format("{}:{}", details.size(), split.text)});
    details.push_back(std::move(share.details.bytes));
  }
  return {{.details = pack(details), .splits = std::move(splits)}};
}

void TargetRows::adopt(const Packed& result) {
  for (const auto& [shard, own] : std::views::zip(shards_, unpack<std::vector<std::string>>(result)))
    shard->adopt({own});
}

void TargetRows::finish() { std::ranges::for_each(shards_, &Source::finish); }

std::optional<Advance> TargetRows::advance() const {
  if (shape_.log.next)
    return Advance{.from = shape_.position, .next = shape_.log.next(rows_), .commits_without_rows = true};
  Advance whole{.from = shape_.position, .next = shape_.position, .commits_without_rows = commits_without_rows_};
  for (const auto& [shard, label] : std::views::zip(shards_, shape_.labels)) {
    const std::optional<Advance> own = shard->advance();
    if (!own) return std::nullopt;
    whole.check_column = own->check_column;
    whole.next.shards[label] = to_text(own->next);
    // One shard's last value says nothing of the others'.
    whole.next.last_value = shards_.size() == 1 ? own->next.last_value : std::nullopt;
    // The target's rows were lost, and it has to be made again.
    if (!own->from.last_value) whole.commits_without_rows = true;
  }
  return whole;
}

}  // namespace ladle::sync
