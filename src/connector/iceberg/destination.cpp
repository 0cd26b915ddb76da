#include "connector/iceberg/destination.h"

#include <algorithm>
#include <ranges>

#include "catalog/iceberg/commit.h"
#include "catalog/iceberg/receipts.h"
#include "connector/iceberg/layout.h"
#include "connector/iceberg/merge.h"
#include "connector/iceberg/partitioner.h"
#include "connector/row_counter.h"
#include "core/error.h"
#include "core/log.h"
#include "engine/gathering.h"

namespace ladle::iceberg {
namespace {

constexpr Misfit kNullInKey{.loss = Loss::kInvalid,
                            .problem = "is NULL, so --merge-key cannot tell which row it replaces",
                            .remedy = "a key that is never NULL"};

std::string listed_names(std::span<const Field> fields) { return join(names_of(columns_of(fields)), ", "); }

/// What a sink needs once it knows its table.
struct Staging {
  Staging(Table base, const Target& target, DataFiles::Options options, int tasks, const std::stop_token& stop)
      : table(std::move(base)),
        warehouse(table, target.properties),
        files(warehouse),
        data(table, std::move(options), files),
        partitioner(data, tasks, stop) {}

  Table table;
  Warehouse warehouse;
  NewFiles files;
  DataFiles data;
  Partitioner partitioner;
};

class IcebergSink final : public Sink, public Gathering {
 public:
  IcebergSink(Target target, Delivery delivery, std::stop_token stop)
      : target_(std::move(target)),
        delivery_(std::move(delivery)),
        stop_(std::move(stop)),
        catalog_(target_.catalog, target_.properties, stop_),
        existing_(catalog_.load(target_.name)) {
    if (target_.overwrite) delivery_.files.mode = TargetMode::kReplace;
    if (existing_) check_mode(*existing_);
  }

  bool starts_empty() const override { return !existing_ || !has_rows(*existing_); }

  Schema prepare(const Schema& offered) override {
    offered_ = offered;
    if (!delivery_.merge_key.empty()) key_ = find_key(offered, delivery_.merge_key);
    if (!existing_) {
      layout_ = {.fields = fields_for(offered), .imported = offered.size()};
      const PartitionSpec spec = spec_for(layout_.fields, target_.partitioning);
      if (delivery_.rehearsal) return columns_of(layout_.fields);
      existing_ = stage_table(spec);
    }
    layout_ = lay_out(*existing_, offered, delivery_);
    warn_of_differences(*existing_);
    if (!delivery_.rehearsal)
      staging_ =
          std::make_unique<Staging>(std::move(*existing_), target_, file_options(layout_), delivery_.tasks, stop_);
    return columns_of(std::span(layout_.fields).first(offered.size()));
  }

  Converter converter(size_t column, const Column& from, const Column& /*stored*/, const Zone& zone) const override {
    Converter convert = field_converter(from, layout_.fields[column], zone);
    return std::ranges::contains(key_, column) ? refusing_nulls(std::move(convert), kNullInKey) : convert;
  }

  std::unique_ptr<TaskWriter> open_writer(int /*task*/) override {
    return staging_ ? staging_->partitioner.open_writer() : std::make_unique<RowCounter>();
  }

  TaskResult stage_gathered() override { return staging_ ? staging_->partitioner.finish() : TaskResult{}; }

  void commit() override {
    if (!staging_) return;
    is_committing_ = true;
    staging_->data.finish(new_rows_);
    const Planner planner = [this](const Table& table, NewFiles& files) { return plan(table, files); };
    commit_snapshot(catalog_, staging_->table, snapshot_, planner, staging_->files, stop_);
    if (!added_.empty()) log::note(fmt::format("Added to {}: {}.", target_.name.shown(), listed_names(added_)));
    if (merged_) log::note(describe(*merged_));
  }

  std::vector<std::string> published() const override {
    std::vector<std::string> shown = added_files_;
    for (std::string& uri : shown) uri = staging_->warehouse.locate(uri).shown();
    return shown;
  }

  bool can_start_over() const override { return !is_committing_; }

 private:
  bool has_rows(const Table& table) const {
    return !std::ranges::all_of(current_manifests(table, Warehouse(table, target_.properties)),
                                &Manifest::holds_deletes);
  }

  void check_mode(const Table& table) const {
    if (delivery_.files.mode != TargetMode::kCreate || !delivery_.merge_key.empty() || !has_rows(table)) return;
    fail(ErrorKind::kUsage, "The Iceberg table {} already exists, with rows. Use --append or --merge-key{}.",
         table.name.shown(), delivery_.receipt ? "" : ", or --iceberg-overwrite to replace them");
  }

  Table stage_table(const PartitionSpec& spec) {
    constexpr std::string_view kCodecProperty = "write.parquet.compression-codec";
    Properties properties = target_.table_properties;
    if (!properties.get(kCodecProperty))
      properties.set(kCodecProperty, codec_property(target_.codec.value_or(Codec::kSnappy)));
    try {
      return catalog_.stage(target_.name, layout_.fields, spec, target_.location, properties);
    } catch (const Error& error) {
      // Another run may have created it since we looked.
      std::optional<Table> theirs = error.kind() == ErrorKind::kTransient ? catalog_.load(target_.name) : std::nullopt;
      if (!theirs) throw;
      check_mode(*theirs);
      return std::move(*theirs);
    }
  }

  void warn_of_differences(const Table& table) const {
    for (size_t i = 0; i < offered_.size(); ++i) {
      if (!equal_ignoring_case(offered_[i].name, layout_.fields[i].name)) {
        log::note(fmt::format("The column '{}' goes to '{}', as it has been renamed in {}.", offered_[i].name,
                              layout_.fields[i].name, table.name.shown()));
      }
    }
    std::vector<Field> unfilled(layout_.fields.begin() + std::ssize(offered_), layout_.fields.end());
    unfilled.append_range(layout_.omitted);
    if (!unfilled.empty())
      log::warning(fmt::format("The import lacks these columns of {}, which get NULL: {}.", table.name.shown(),
                               listed_names(unfilled)));

    const auto is_as_asked = [&](const PartitionField& field, const Partitioning& asked) {
      const auto column = std::ranges::find(layout_.fields, field.source, &Field::id) - layout_.fields.begin();
      return field.transform == asked.transform && column < std::ssize(offered_) &&
             equal_ignoring_case(offered_[column].name, asked.column);
    };
    if (!target_.partitioning.empty() &&
        !std::ranges::equal(table.spec(table.default_spec).fields, target_.partitioning, is_as_asked)) {
      log::warning(fmt::format("{} keeps its own partitions, which differ from those of --iceberg-partition-by.",
                               table.name.shown()));
    }
  }

  DataFiles::Options file_options(const Layout& layout) const {
    return {.fields = layout.fields,
            .added = layout.added,
            .snapshot = snapshot_,
            .codec = target_.codec,
            .validate = delivery_.files.validate};
  }

  /// `table` may have changed in any way since the rows were written.
  Layout layout_now(const Table& table) const {
    const Table& base = staging_->table;
    Layout layout = lay_out(table, offered_, delivery_);
    if (!layout.takes_files_of(layout_) || !std::ranges::contains(table.specs, base.spec(base.default_spec)) ||
        (table.uuid != base.uuid && table.location != base.location)) {
      fail(ErrorKind::kTransient,
           "The Iceberg table {} was created or altered during the import, so that the rows do not fit it. Run the "
           "import again.",
           table.name.shown());
    }
    return layout;
  }

  Change plan(const Table& table, NewFiles& files) {
    check_mode(table);
    const Layout layout = layout_now(table);
    Change change = new_rows_;
    change.added_fields = added_ = layout.added;
    change.removes_all = delivery_.files.mode == TargetMode::kReplace;
    if (!key_.empty()) {
      MergeSpec spec{.files = file_options(layout),
                     .memory = static_cast<size_t>(delivery_.files.merge_memory),
                     .threads = delivery_.tasks};
      const Schema columns = columns_of(layout.fields);
      for (const size_t i : key_) {
        const bool holds_numbers = offered_[i].kind == Kind::kNumberText && columns[i].kind == Kind::kString;
        spec.key.push_back(layout.fields[i]);
        spec.key_columns.push_back(holds_numbers ? columns[i].as(Kind::kNumberText) : columns[i]);
      }
      merged_ = merge_rows(table, spec, change, files, stop_);
    }
    added_files_ = change.added_files;
    if (!delivery_.receipt) return change;
    if (!receipt_) receipt_ = delivery_.receipt(receipt_address(target_.catalog, target_.name));
    change.summary.set("ladle.check-column", receipt_->check_column);
    change.summary.set("ladle.last-value", receipt_->last_value);
    if (!receipt_->token.empty()) add_receipt(table, receipt_->token, change);
    return change;
  }

  Target target_;
  Delivery delivery_;
  std::stop_token stop_;
  Catalog catalog_;
  /// Until `prepare`.
  std::optional<Table> existing_;
  int64_t snapshot_ = new_snapshot_id();

  Schema offered_;
  std::vector<size_t> key_;
  Layout layout_;
  /// Null in a rehearsal.
  std::unique_ptr<Staging> staging_;

  bool is_committing_ = false;
  Change new_rows_;
  std::optional<Receipt> receipt_;
  /// These three are of the latest attempt to commit.
  std::vector<std::string> added_files_;
  std::vector<Field> added_;
  std::optional<MergeResult> merged_;
};

class IcebergDestination final : public Destination {
 public:
  explicit IcebergDestination(Target target) : target_(std::move(target)) {}

  std::string shown() const override { return "the Iceberg table " + target_.name.shown(); }
  std::unique_ptr<Sink> open(Delivery delivery, const std::stop_token& stop) const override {
    return std::make_unique<IcebergSink>(target_, std::move(delivery), stop);
  }

 private:
  Target target_;
};

}  // namespace

std::shared_ptr<const Destination> make_destination(Target target) {
  return std::make_shared<IcebergDestination>(std::move(target));
}

}  // namespace ladle::iceberg
