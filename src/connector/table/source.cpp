#include "connector/table/source.h"

#include <algorithm>
#include <ranges>

#include "connector/table/incremental/overlap.h"
#include "connector/table/reader.h"
#include "connector/table/target.h"
#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "storage/local.h"

namespace ladle {
namespace {

struct TableShare {
  PlannedRows rows;
  OverlapWork overlap;
};

class TableSource final : public Source {
 public:
  TableSource(TableRead read, ReadRequest request, std::stop_token stop)
      : read_(std::move(read)),
        request_(std::move(request)),
        stop_(std::move(stop)),
        first_(db::connect_database(read_.database, stop_)),
        own_readers_{first_.get()},
        readers_(own_readers_) {
    const bool parallel = request_.readers > 1;
    if (read_.incremental)
      increments_ = std::make_unique<Increments>(*first_, read_.rows, *read_.incremental, parallel);
    selection_ = increments_ ? increments_->selection() : select_rows(*first_, read_.rows, parallel);
  }

  TableSource(TableRead read, Selection selection, std::unique_ptr<Increments> increments, Snapshot& snapshot,
              std::span<db::Connection*> readers)
      : read_(std::move(read)),
        snapshot_(&snapshot),
        readers_(readers),
        increments_(std::move(increments)),
        selection_(std::move(selection)) {}

  SourceFacts facts() override {
    SourceFacts facts{.split_by = read_.rows.split_by, .identity = read_.identity, .is_database = true};
    for (const size_t part : selection_.key) facts.primary_key.push_back(selection_.columns[part].column.name);
    if (const auto file = db::file_of(read_.database.url)) facts.files.push_back(local_location(*file));
    if (selection_.query) return facts;
    // Its own snapshot is gone once it has finished.
    if (snapshot_ != nullptr && own_readers_.empty()) facts.log_position = snapshot_->log_position();
    facts.driver = db::driver_of(read_.database.url).name;
    facts.declarations = [this] { return declarations(); };
    return facts;
  }

  void begin(const Demand& demand) override {
    if (snapshot_ != nullptr) return;
    // In one file, the job's own writer would pass for another's.
    const auto file = db::file_of(read_.database.url);
    if (file && demand.file && demand.file->path == local_location(*file).path) read_.database.holds_locks = true;
    const Increments::Circumstances circumstances = circumstances_of(read_, request_, demand, stop_);
    begin_snapshot(increments_ ? increments_->look(circumstances) : circumstances.readers);
    if (increments_) selection_ = increments_->plan();
    // For remote tasks, every reader here is the same connection.
    if (request_.is_remote && is_idle()) readers_ = readers_.first(1);
  }

  bool is_idle() const override { return increments_ && increments_->is_idle(); }

  Schema schema() override {
    Schema schema;
    for (size_t i = 0; i < selection_.width; ++i) schema.push_back(selection_.columns[i].column);
    return schema;
  }

  ReadPlan plan(std::span<const Wish> wishes) override {
    if (!selection_.boundary_query.empty() && bounds_.empty()) {
      bounds_ = boundary_condition(connection(), selection_);
      selection_.rows.filter = db::both(selection_.rows.filter, bounds_);
    }
    planned_ = {.selection = selection_, .bounds = bounds_, .wishes = {std::from_range, wishes}};
    probe_ = std::make_unique<RowReader>(planned_, readers_);
    const int readers = selection_.useful_readers(static_cast<int>(readers_.size()));
    splits_ = cut(readers);
    const auto open = [this](const Packed& details, const TaskContext& /*context*/) {
      auto share = unpack<TableShare>(details);
      auto rows = std::make_unique<RowReader>(share.rows, readers_, snapshot_);
      rows->take_page_readers(*probe_);
      return with_overlap(std::move(rows), share.rows, std::move(share.overlap), readers_);
    };
    return {.delivered = probe_->delivered(),
            .key = selection_.key,
            .readers = readers,
            .zone = read_.database.session_timestamps ? read_.database.connectors_zone : "",
            .open = open,
            .snapshot = snapshot_->hosted(),
            .given_way = snapshot_->given_way()};
  }

  std::optional<int64_t> expected_rows() override {
    // Unlike estimate_rows, it never counts the rows, which would cost more than the answer is worth.
    if (!estimated_) estimate_ = connection().estimate(selection_.sql());
    return estimate_.transform(
        [](const db::Estimate& guess) { return static_cast<int64_t>(std::min(guess.rows, 1e18)); });
  }

  // The tasks' snapshot may be later than ours, so the first of them does all of the work on overlaps.
  std::vector<Share> divide(int tasks) override {
    OverlapWork overlap = increments_ ? increments_->overlap_work() : OverlapWork();
    std::vector<Share> shares;
    for (std::vector<Split>& splits : deal<Split>(splits_, tasks)) {
      if (overlap.reread) splits.insert(splits.begin(), overlap_split());
      shares.push_back(
          {.details = pack(TableShare{.rows = planned_, .overlap = overlap}), .splits = std::move(splits)});
      overlap = {.gaps = std::move(overlap.gaps)};
    }
    return shares;
  }

  void adopt(const Packed& result) override {
    if (increments_ && !result.bytes.empty()) increments_->remember(unpack<Overlap>(result));
  }

  void finish() override {
    if (in_ranges_) connection().check_snapshot();
    probe_.reset();
    if (request_.rereads) return;
    own_snapshot_.reset();
    first_.reset();
  }

  std::optional<Advance> advance() const override {
    return increments_ ? std::optional(increments_->advance()) : std::nullopt;
  }

 private:
  db::Connection& connection() const { return *readers_.front(); }

  void begin_snapshot(int wanted) {
    if ((wanted > 1 || selection_.lasting_ranges) && !selection_.obstacle.empty())
      note_fewer_readers(1, selection_.obstacle);
    snapshot_ = &own_snapshot_.emplace(*first_, selection_.scope, selection_.useful_readers(wanted), read_.database,
                                       stop_, request_.is_remote);
    own_readers_ = snapshot_->readers();
    readers_ = own_readers_;
  }

  std::vector<Split> cut(int readers) {
    std::vector<Split> splits;
    if (std::ranges::all_of(std::views::iota(0, readers), [&](int lane) { return probe_->page_reader(lane); })) {
      int64_t first = 0;
      for (const int64_t end :
           readers > 1 ? db::page_cuts(probe_->page_reader(0)->pages(), readers) : std::vector<int64_t>())
        splits.push_back(split_of_pages({.first = std::exchange(first, end), .end = end}));
      splits.push_back(split_of_pages({.first = first}));
      return splits;
    }
    if (selection_.split_key && (readers > 1 || selection_.lasting_ranges)) {
      if (!std::exchange(estimated_, true)) estimate_ = estimate_rows(connection(), selection_);
      for (std::string& range :
           db::plan_ranges(connection(), selection_.rows, estimate_, *selection_.split_key, std::max(readers, 2)))
        splits.push_back({std::move(range)});
    }
    in_ranges_ = !splits.empty();
    if (splits.empty()) splits.emplace_back();
    return splits;
  }

  db::Target declarations() const {
    const TableSpec& rows = read_.rows;
    db::Target table = connection().loading()->describe_table(
        require_table(connection(), rows.schema, rows.table, rows.names_ignore_case));
    std::vector<db::TargetColumn> selected;
    for (size_t i = 0; i < selection_.width; ++i) {
      const db::TargetColumn* column = find_column(table, selection_.columns[i].column.name);
      if (column == nullptr) db::fail_columns_changed();
      selected.push_back(*column);
    }
    table.columns = std::move(selected);
    return table;
  }

  TableRead read_;
  ReadRequest request_;
  std::stop_token stop_;
  /// These three are unset where the snapshot is another's.
  std::unique_ptr<db::Connection> first_;
  std::optional<Snapshot> own_snapshot_;
  std::vector<db::Connection*> own_readers_;
  Snapshot* snapshot_ = nullptr;
  std::span<db::Connection*> readers_;

  std::unique_ptr<Increments> increments_;
  Selection selection_;
  std::string bounds_;
  PlannedRows planned_;
  /// Reads no rows.
  std::unique_ptr<RowReader> probe_;
  std::vector<Split> splits_;
  bool in_ranges_ = false;
  bool estimated_ = false;
  std::optional<db::Estimate> estimate_;
};

}  // namespace

std::unique_ptr<Source> open_table_source(TableRead read, const ReadRequest& request, const std::stop_token& stop) {
  return std::make_unique<TableSource>(std::move(read), request, stop);
}

std::unique_ptr<Source> make_table_source(TableRead read, Selection selection, std::unique_ptr<Increments> increments,
                                          Snapshot& snapshot, std::span<db::Connection*> readers) {
  return std::make_unique<TableSource>(std::move(read), std::move(selection), std::move(increments), snapshot, readers);
}

Increments::Circumstances circumstances_of(const TableRead& read, const ReadRequest& request, const Demand& demand,
                                           const std::stop_token& stop) {
  return {.demand = demand,
          .remembers = request.position.has_value(),
          .allowed_losses = request.allowed_losses,
          .zone = read.database.client_zone,
          .readers = demand.in_order ? 1 : request.readers,
          .stop = stop};
}

std::unique_ptr<Reader> open_table_reader(const Packed& details, const TaskContext& context) {
  auto share = unpack<TableShare>(details);
  return with_overlap(std::make_unique<RowReader>(share.rows, context.connections), share.rows,
                      std::move(share.overlap), context.connections);
}

}  // namespace ladle
