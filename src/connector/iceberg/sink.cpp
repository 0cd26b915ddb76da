#include "connector/iceberg/sink.h"

#include <algorithm>
#include <ranges>

#include "catalog/iceberg/commit.h"
#include "catalog/iceberg/expiry.h"
#include "catalog/iceberg/receipts.h"
#include "connector/file_columns.h"
#include "connector/files.h"
#include "connector/iceberg/layout.h"
#include "connector/iceberg/merge.h"
#include "connector/iceberg/writer.h"
#include "core/error.h"
#include "core/log.h"

namespace ladle::iceberg {
namespace {

std::string listed_names(std::span<const Field> fields) { return join(names_of(columns_of(fields)), ", "); }

/// What a sink needs once it knows its table.
struct Staging {
  Staging(Table base, const Target& target)
      : table(std::move(base)), warehouse(table, target.properties), files(warehouse) {}

  Table table;
  Warehouse warehouse;
  NewFiles files;
};

class IcebergSink final : public Sink {
 public:
  IcebergSink(Target target, WriteRequest request, std::stop_token stop)
      : target_(std::move(target)),
        request_(std::move(request)),
        stop_(std::move(stop)),
        catalog_(open_catalog(target_.catalog, target_.properties, stop_)),
        existing_(catalog_->load(target_.name)) {
    if (target_.overwrite) request_.mode = TargetMode::kReplace;
    if (existing_) check_mode(*existing_);
  }

  Demand demand() override {
    return {.starts_empty = [this] { return !existing_ || !has_rows(*existing_); }};
  }

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    offered_ = offered;
    if (!request_.key.empty()) key_ = find_key(offered, request_.key);
    if (!existing_) {
      layout_ = {.fields = fields_for(offered), .imported = offered.size()};
      const PartitionSpec spec = spec_for(layout_.fields, target_.partitioning);
      if (request_.is_rehearsal) return write_plan();
      existing_ = stage_table(spec);
    }
    layout_ = lay_out(*existing_, offered, request_);
    warn_of_differences(*existing_);
    if (!request_.is_rehearsal) staging_ = std::make_unique<Staging>(std::move(*existing_), target_);
    WritePlan plan = write_plan();
    if (!follows_log()) return plan;
    deleted_.emplace(columns_of(key_fields(layout_)));
    plan.open = [this](const Packed& details, const TaskContext& context) {
      return open_deleting_writer(details, context, *deleted_);
    };
    return plan;
  }

  std::string adopt(const Packed& staged, const Location& /*exchange*/) override {
    if (!staging_) return "";
    const auto written = unpack<WrittenFiles>(staged);
    staging_->files.adopt(written.files);
    new_rows_.manifests.append_range(written.change.manifests);
    new_rows_.added_files.append_range(written.change.added_files);
    new_rows_.added += written.change.added;
    return "";
  }

  CommitResult commit() override {
    if (!staging_) return {};
    is_committing_ = true;
    const Planner planner = [this](const Table& table, NewFiles& files) { return plan(table, files); };
    commit_snapshot(*catalog_, staging_->table, snapshot_, planner, staging_->files, stop_);
    if (expiry_) log::or_warn("They stay behind.", [&] { expiry_->remove_files(staging_->warehouse); });
    // A sync has its own words for what has changed.
    if (!changed_fields_.empty() && !request_.upkeep)
      log::note(fmt::format("Added to {}: {}.", target_.name.shown(), listed_names(changed_fields_)));
    if (merged_ && !follows_log()) log::note(describe(*merged_));
    for (std::string& uri : added_files_) uri = staging_->warehouse.locate(uri).shown();
    return {.files = added_files_};
  }

  bool can_start_over() const override { return !is_committing_; }

 private:
  bool follows_log() const { return request_.upkeep && request_.upkeep->follows_log; }

  std::vector<Field> key_fields(const Layout& layout) const {
    return {std::from_range, key_ | std::views::transform([&](size_t i) { return layout.fields[i]; })};
  }

  WritePlan write_plan() const {
    WriteDetails details{
        .properties = target_.properties, .files = file_options(layout_), .key = key_, .threads = request_.writers};
    if (staging_) {
      details.table = TableCopy::of(staging_->table);
      details.data_folder = staging_->warehouse.locate(staging_->warehouse.data_folder());
    }
    return {.stored = columns_of(std::span(layout_.fields).first(offered_.size())),
            .details = pack(details),
            .open = open_writer,
            .rules = {.tasks_commit = staging_ != nullptr}};
  }

  bool has_rows(const Table& table) const {
    return !std::ranges::all_of(current_manifests(table, Warehouse(table, target_.properties)),
                                &Manifest::holds_deletes);
  }

  void check_mode(const Table& table) const {
    table.require_writable();
    if (request_.mode != TargetMode::kCreate || !request_.key.empty() || !has_rows(table)) return;
    fail(ErrorKind::kUsage, "The Iceberg table {} already exists, with rows. Use --append or --merge-key{}.",
         table.name.shown(), request_.advance ? "" : ", or --iceberg-overwrite to replace them");
  }

  Table stage_table(const PartitionSpec& spec) {
    constexpr std::string_view kCodecProperty = "write.parquet.compression-codec";
    Properties properties = target_.table_properties;
    if (!properties.get(kCodecProperty))
      properties.set(kCodecProperty, codec_property(target_.codec.value_or(Codec::kSnappy)));
    try {
      return catalog_->stage(target_.name, layout_.fields, spec, target_.location, properties);
    } catch (const Error& error) {
      // Another run may have created it since we looked.
      std::optional<Table> theirs = error.kind() == ErrorKind::kTransient ? catalog_->load(target_.name) : std::nullopt;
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
            .changed = layout.changed,
            .snapshot = snapshot_,
            .codec = target_.codec,
            .validate = request_.validate};
  }

  /// `table` may have changed in any way since the rows were written.
  Layout layout_now(const Table& table) const {
    const Table& base = staging_->table;
    Layout layout = lay_out(table, offered_, request_);
    if (!layout.takes_files_of(layout_) || !std::ranges::contains(table.specs, base.spec(base.default_spec)) ||
        (table.uuid != base.uuid && table.location != base.location)) {
      fail(ErrorKind::kTransient,
           "The Iceberg table {} was created or altered during the import, so that the rows do not fit it. Run the "
           "import again.",
           table.name.shown());
    }
    return layout;
  }

  MergeSpec merge_spec(const Layout& layout) const {
    MergeSpec spec{.key = key_fields(layout),
                   .deleted = deleted_ ? &*deleted_ : nullptr,
                   .files = file_options(layout),
                   .memory = static_cast<size_t>(merge_memory(target_.properties)),
                   .threads = request_.writers};
    const Schema columns = columns_of(layout.fields);
    for (const size_t i : key_) {
      const bool holds_numbers = offered_[i].kind == Kind::kNumberText && columns[i].kind == Kind::kString;
      spec.key_columns.push_back(holds_numbers ? columns[i].as(Kind::kNumberText) : columns[i]);
    }
    return spec;
  }

  Change plan(const Table& table, NewFiles& files) {
    check_mode(table);
    const Layout layout = layout_now(table);
    Change change = new_rows_;
    change.changed_fields = changed_fields_ = layout.changed;
    change.removes_all = request_.mode == TargetMode::kReplace;
    if (follows_log()) change.expired = expiry_.emplace(table).snapshots();
    // Compacting files would drop any column that they are not read with.
    if (!key_.empty() || (follows_log() && !change.removes_all && layout.omitted.empty()))
      merged_ = merge_rows(table, merge_spec(layout), change, files, stop_);
    added_files_ = change.added_files;
    if (!request_.advance) return change;
    const Advance advance = request_.advance();
    if (!follows_log()) {
      change.summary.set("ladle.check-column", advance.check_column);
      change.summary.set("ladle.last-value", advance.next.last_value.value_or(""));
    }
    if (request_.issue_token && token_.empty())
      token_ = request_.issue_token(receipt_address(target_.catalog, target_.name));
    if (!token_.empty()) add_receipt(table, token_, change);
    return change;
  }

  Target target_;
  WriteRequest request_;
  std::stop_token stop_;
  std::unique_ptr<Catalog> catalog_;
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
  std::string token_;
  std::optional<DeletedKeys> deleted_;
  /// These four are of the latest attempt to commit.
  std::optional<Expiry> expiry_;
  std::vector<std::string> added_files_;
  std::vector<Field> changed_fields_;
  std::optional<MergeResult> merged_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(Target target, WriteRequest request, const std::stop_token& stop) {
  return std::make_unique<IcebergSink>(std::move(target), std::move(request), stop);
}

}  // namespace ladle::iceberg
