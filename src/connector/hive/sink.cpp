#include "connector/hive/sink.h"

#include <algorithm>

#include "catalog/hive/link.h"
#include "connector/dataset.h"
#include "connector/file_columns.h"
#include "connector/hive/commit.h"
#include "connector/hive/creation.h"
#include "connector/hive/merge.h"
#include "connector/hive/writer.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/log.h"
#include "engine/reach.h"
#include "storage/hadoop_config.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

bool lies_within(const Location& inner, const Location& outer) {
  return (inner.uri() + "/").starts_with(outer.uri() + "/");
}

class HiveSink final : public Sink {
 public:
  HiveSink(HiveSpec spec, DirectorySpec directory, WriteRequest request, std::stop_token stop)
      : spec_(std::move(spec)),
        directory_(std::move(directory)),
        request_(std::move(request)),
        stop_(std::move(stop)),
        // HCatalog always went to the metastore, and --hive-import to whatever ran its statements.
        link_(spec_.access, spec_.hcatalog, stop_),
        existing_(link_.describe(spec_.name)) {
    check_creation(spec_, existing_);
    if (request_.upkeep && request_.mode == TargetMode::kReplace) replace_for_sync(*request_.upkeep);
    if (is_new()) database_ = link_.catalog().database_location(spec_.name.database);
  }

  Demand demand() override {
    return {.starts_empty = [this] { return starts_empty(); }};
  }

  WritePlan prepare(const Schema& offered, bool is_remote) override {
    try {
      lay_out(offered);
    } catch (const Denied& denial) {
      // Hive's directories may be closed to a user who only runs statements.
      if (link_.sql() != nullptr || !link_.try_sql()) throw;
      log::note(fmt::format("{} The rows will go through {}.", denial.what(), link_.way()));
      lay_out(offered);
    }
    for (const std::string& warning : layout_->warnings()) log::warning(warning);
    if (is_remote) {
      require_reach(table_folder());
      // Hive takes all that is in our folder, but for what is hidden.
      attempts_ = folder_.child("_attempts");
      attempts_.files->make_directory(attempts_.path);
    }
    return {.stored = layout_->stored(),
            .details = pack(HiveDetails{.wanted = wanted(),
                                        .table = table_,
                                        .offered = offered,
                                        .asked = directory_.format,
                                        .by_query = by_query_,
                                        .validate = request_.validate,
                                        .folder = is_remote ? attempts_ : folder_,
                                        .basename = directory_.basename}),
            .open = open_hive_writer};
  }

  std::string adopt(const Packed& staged, const Location& /*exchange*/) override {
    auto [rows, deletions] = unpack<HiveStaged>(staged);
    for (HiveFile& file : rows) files_->adopt(std::move(file));
    for (const HiveFile& file : deletions) deletions_.push_back(file.location);
    return "";
  }

  CommitResult commit() override {
    if (request_.is_rehearsal) return {};
    if (attempts_.files) attempts_.files->remove_all(attempts_.path);
    bool overwrite = overwrites();
    if (!merge_fields_.empty()) {
      const std::optional<Location> old = by_query_ ? std::nullopt : std::optional(destination());
      // No other run may publish between the listing of the old files and their replacement.
      if (old && link_.metastore() != nullptr && !is_new()) table_lock_.emplace(*old, TargetMode::kAppend, stop_);
      overwrite = merge_hive_files(*files_, deletions_, *layout_, old, merge_fields_, directory_, stop_);
      if (!deletions_.empty()) folder_.files->remove_all(folder_.child(kDeletionsFolder).path);
    }
    if (link_.renew() && !is_new()) check_unchanged(link_.catalog().describe(spec_.name));
    throw_if_stopped(stop_);

    delivering_ = true;
    log::sqoop_line("hive.HiveImport", "Loading uploaded data into Hive");
    std::optional<NewHiveTable> created;
    if (is_new()) create(created);
    if (!widened_.empty()) link_.catalog().widen_columns(table_, widened_);
    if (!gained_.empty()) link_.catalog().add_columns(table_, gained_);
    // A saved job may learn later that its rows did arrive, so their table must not be dropped.
    if (created && request_.issue_token && !existing_) created->keep();
    deliver({.table = table_, .layout = *layout_, .files = *files_, .folder = folder_, .overwrite = overwrite});
    if (created) created->keep();
    table_lock_.reset();
    staging_.reset();
    log::sqoop_line("hive.HiveImport", "Hive import complete.");
    return {.files = published_};
  }

  bool can_start_over() const override { return !delivering_; }

 private:
  bool starts_empty() const {
    if (!existing_) return true;
    // Only the metastore's way is sure of access to the folder.
    if (link_.metastore() == nullptr || !hive::why_opaque(*existing_).empty()) return false;
    const Location folder = locate(existing_->storage.location, spec_.properties);
    return existing_->partition_keys.empty() && !StagedDirectory::is_half_published(folder) &&
           data_files_if_any(folder).empty();
  }

  bool is_new() const { return !existing_ || spec_.creation == HiveCreation::kReplace; }

  HiveLayout::Wanted wanted() const { return {.hcatalog = spec_.hcatalog, .partition = spec_.partition}; }

  void lay_out(const Schema& offered) {
    if (existing_ && !is_new()) {
      follow(*existing_);
      if (!request_.upkeep || request_.upkeep->gains_columns) gain_columns(offered);
      if (request_.upkeep && !request_.upkeep->widened.empty())
        widened_ = widened_columns(spec_, table_, offered, directory_.format, request_.upkeep->widened);
      widen(table_);
    } else {
      table_ = new_hive_table(spec_, offered, directory_.format, link_.habits());
      follow_site_rules(link_, table_);
    }
    const std::string opaque = hive::why_opaque(table_);
    if (!opaque.empty()) link_.turn_to_sql(fmt::format("The Hive table {} {}", spec_.name.shown(), opaque));
    // Each LOAD DATA fills one partition, and commits by itself.
    const bool is_dynamic = std::ranges::contains(static_partition(spec_.partition, table_), hive::kFromRows);
    by_query_ = !opaque.empty() || (is_dynamic && link_.sql() != nullptr);
    layout_ = std::make_unique<HiveLayout>(wanted(), table_, offered, directory_.format, by_query_);
    find_merge_key(offered, is_dynamic);
    check_immutable();
    if (!request_.is_rehearsal) stage();
  }

  // Hive reads most files by the places of their columns, so only a new table can have them in other places.
  void replace_for_sync(const Upkeep& upkeep) {
    spec_.overwrite = true;
    if (!existing_ || (upkeep.dropped.empty() && upkeep.retyped.empty() && !upkeep.is_reordered)) return;
    if (!existing_->partition_keys.empty()) {
      fail(ErrorKind::kUsage, "The other partitions of {} would not fit the source's new columns. Drop or rename it.",
           spec_.name.shown());
    }
    spec_.creation = HiveCreation::kReplace;
  }

  void widen(hive::Table& table) const {
    for (const hive::Field& column : widened_)
      std::ranges::replace_if(table.columns, [&](const hive::Field& old) { return old.name == column.name; }, column);
  }

  void gain_columns(const Schema& offered) {
    gained_ = gained_columns(spec_, table_, offered, directory_.format);
    table_.columns.append_range(gained_);
    for (const hive::Field& column : gained_) {
      log::warning(
          fmt::format("The source has gained the column '{}'. It is added to {} as {}, and is NULL in older rows.",
                      column.name, spec_.name.shown(), column.type));
    }
  }

  bool overwrites() const {
    return request_.key.empty() && (spec_.overwrite || spec_.creation == HiveCreation::kReplace || deletes_table());
  }

  // A partition that exists keeps the format and place that it was given.
  void follow(const hive::Table& existing) {
    table_ = existing;
    if (link_.metastore() != nullptr && table_.setting("spark.sql.sources.provider")) {
      link_.turn_to_sql(fmt::format("The Hive table {} is one of Spark's own", spec_.name.shown()));
      table_ = link_.describe(spec_.name).value_or(table_);
    }
    for (const char* setting : {"skip.header.line.count", "skip.footer.line.count"}) {
      if (table_.setting(setting).value_or("0") != "0")
        fail(ErrorKind::kUsage, "The Hive table {} sets {}, and so would hide some of the rows.", spec_.name.shown(),
             setting);
    }
    const hive::PartitionSpec partition = static_partition(spec_.partition, table_);
    if (partition.empty() || std::ranges::contains(partition, hive::kFromRows) || !hive::why_opaque(table_).empty())
      return;
    const std::vector<std::string> values = hive::values_of(partition);
    const std::optional<hive::Storage> storage = link_.catalog().describe_partition(table_, values);
    if (!storage) return;
    partition_folder_ = storage->location;
    hive::Table own = table_;
    own.storage = *storage;
    const bool is_narrow = storage->width != 0 && storage->width != table_.columns.size();
    // LOAD DATA gives a partition the format of its table.
    if (is_narrow || (!hive::same_files(table_, own) && (!spec_.overwrite || link_.sql() == nullptr))) {
      fail(ErrorKind::kUsage,
           "The partition {} of {} has another format or other columns than the table. Drop it or alter it.",
           hive::partition_name(table_.partition_keys, values), spec_.name.shown());
    }
  }

  // Hive lets such a table, or each of its partitions, be filled once or overwritten.
  void check_immutable() const {
    const bool adds_files = existing_ && !by_query_ && !overwrites() && request_.key.empty();
    if (!adds_files || !is_java_true(table_.setting("immutable").value_or(""))) return;
    const auto has_rows = [](const Location& folder) { return !data_files_if_any(folder).empty(); };
    const auto joins_rows = [&](const HiveFile& file) { return has_rows(destination().child(file.partition)); };
    // The partitions that rows choose are known only once the files are written.
    const bool is_filled =
        layout_->is_dynamic() ? files_ && std::ranges::any_of(files_->finished(), joins_rows) : has_rows(destination());
    if (!is_filled) return;
    fail(ErrorKind::kUsage,
         "The Hive table {} is immutable, and already has rows where these would go. To add to it, first run in Hive: "
         "ALTER TABLE {} SET TBLPROPERTIES ('immutable'='false')",
         spec_.name.shown(), hive::quote_name(spec_.name));
  }

  void find_merge_key(const Schema& offered, bool is_dynamic) {
    merge_fields_.clear();
    if (request_.key.empty()) return;
    if (is_dynamic && request_.upkeep && request_.upkeep->follows_log)
      throw NeedsCopy("rows cannot be merged into Hive partitions that they choose themselves");
    if (is_dynamic)
      fail(ErrorKind::kUsage, "--merge-key needs a value for each partition key of {}.", spec_.name.shown());
    for (const size_t column : find_key(offered, request_.key)) {
      if (const auto field = layout_->file_column_of(column)) merge_fields_.push_back(*field);
    }
    if (merge_fields_.empty()) fail(ErrorKind::kUsage, "--merge-key needs a column that is no partition key.");
  }

  // Where a new table is likely to be, until it is made.
  Location table_folder() const {
    const std::string& location = table_.storage.location;
    return locate(location.empty() ? database_ + "/" + spec_.name.table : location, spec_.properties);
  }

  std::string partition_name() const {
    return hive::partition_name(table_.partition_keys, hive::values_of(layout_->partition()));
  }

  Location destination() const {
    if (!partition_folder_.empty()) return locate(partition_folder_, spec_.properties);
    return table_.partition_keys.empty() || layout_->is_dynamic() ? table_folder()
                                                                  : table_folder().child(partition_name());
  }

  // Sqoop deleted the directory, so a job that names the table's own is a way to replace its rows.
  bool deletes_table() const {
    return request_.mode == TargetMode::kReplace && directory_.target.files && !by_query_ &&
           directory_.target.uri() == destination().uri();
  }

  // The folders that the files may wait in, the best first.
  std::vector<Location> staging_places() const {
    const Location& given = directory_.target;
    const Location table = table_folder();
    const bool has_one_partition = !by_query_ && !table_.partition_keys.empty() && !layout_->is_dynamic();
    std::vector<Location> places{!is_new() && has_one_partition ? table : table.parent()};
    if (!is_new() && !by_query_ && !has_one_partition) places.push_back(table);
    if (link_.sql() == nullptr) return places;
    // A statement that replaces the table's files would take ours along.
    if (overwrites() || !request_.key.empty()) places.resize(1);
    if (given.files && !lies_within(given, table) && (!given.files->is_local() || table.files->is_local()))
      places.insert(places.begin(), given.parent());
    if (!table.files->is_local()) places.push_back({.files = table.files, .path = "/user/" + hadoop_user()});
    return places;
  }

  void stage() {
    const bool adds_files = link_.metastore() != nullptr && !is_new();
    // The name makes runs on one table or partition take turns, and lets each clear up after the last.
    const std::string name = fmt::format("hive-{:x}", stable_digest(spec_.name.shown() + "/" + partition_name()));
    for (std::vector<Location> places = staging_places(); !staging_; places.erase(places.begin())) {
      try {
        // A server has to read the files, and gives them the table's access itself.
        staging_ = std::make_unique<StagedDirectory>(places.front().child(name), TargetMode::kAppend, stop_,
                                                     adds_files ? std::optional(table_folder()) : std::nullopt);
      } catch (const Denied&) {
        if (places.size() == 1) throw;
      }
    }
    folder_ = staging_->scratch();
    files_ = std::make_unique<HiveFiles>(*layout_, folder_, directory_.basename, stop_);
  }

  void check_unchanged(std::optional<hive::Table> now) const {
    if (now) {
      now->columns.append_range(gained_);
      widen(*now);
    }
    if (!now || now->columns != table_.columns || now->partition_keys != table_.partition_keys ||
        (!by_query_ && !hive::same_files(*now, table_)) ||
        (existing_ && now->storage.location != table_.storage.location)) {
      fail(ErrorKind::kTransient, "The Hive table {} was changed during the import.", spec_.name.shown());
    }
  }

  void create(std::optional<NewHiveTable>& created) {
    try {
      created.emplace(link_.catalog(), table_, existing_.has_value());
    } catch (const Error& error) {
      // Another run may have been quicker.
      if (spec_.creation != HiveCreation::kIfMissing || error.kind() != ErrorKind::kUsage || !request_.key.empty())
        throw;
      const std::optional<hive::Table> other = link_.catalog().describe(spec_.name);
      if (!other) throw;
      check_unchanged(other);
      table_.storage = other->storage;
      return;
    }
    const hive::Table& made = created->made();
    // Some sites make every new table transactional.
    if (!by_query_ && !hive::same_files(made, table_)) {
      if (link_.sql() == nullptr)
        fail(ErrorKind::kUsage, "Hive made {} in another format than it was asked to. Give --hs2-url.",
             spec_.name.shown());
      by_query_ = true;
    }
    table_.storage = made.storage;
  }

  void deliver(const HiveDelivery& delivery) {
    if (hive::Metastore* metastore = link_.metastore()) {
      if (!table_lock_) table_lock_.emplace(destination(), TargetMode::kAppend, stop_);
      check_immutable();
      published_ =
          publish_to_hive(*metastore, delivery, destination(), *table_lock_, directory_.basename, request_.issue_token);
      return;
    }
    if (request_.issue_token) staging_->hand_over(request_.issue_token);
    if (!by_query_ && can_load_into_hive(delivery)) {
      load_into_hive(*link_.sql(), delivery);
      return;
    }
    std::vector<std::string> key;
    if (!is_new() && by_query_) {
      for (const size_t field : merge_fields_) key.push_back(table_.columns[field].name);
    }
    insert_into_hive(*link_.sql(), delivery, key);
  }

  HiveSpec spec_;
  DirectorySpec directory_;
  WriteRequest request_;
  std::stop_token stop_;
  hive::Link link_;
  std::optional<hive::Table> existing_;
  std::string database_;  // Its location, if the table is new.

  hive::Table table_;
  std::vector<hive::Field> gained_;   // The last of its columns, which Hive does not have yet.
  std::vector<hive::Field> widened_;  // Those of them that Hive still has in narrower types.
  std::string partition_folder_;      // If the one partition exists.
  bool by_query_ = false;             // Hive is to copy the rows from a staging table.
  std::unique_ptr<HiveLayout> layout_;
  std::vector<size_t> merge_fields_;
  std::unique_ptr<StagedDirectory> staging_;
  std::optional<StagedDirectory> table_lock_;  // Of the folder that the files go to.
  Location folder_;
  Location attempts_;  // Where tasks on other machines write.
  std::unique_ptr<HiveFiles> files_;
  std::vector<Location> deletions_;
  bool delivering_ = false;
  std::vector<std::string> published_;  // Unknown where Hive moves the files.
};

}  // namespace

std::unique_ptr<Sink> open_hive_sink(HiveSpec hive, DirectorySpec directory, WriteRequest request,
                                     const std::stop_token& stop) {
  return std::make_unique<HiveSink>(std::move(hive), std::move(directory), std::move(request), stop);
}

}  // namespace ladle
