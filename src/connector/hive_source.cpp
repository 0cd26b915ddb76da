#include "connector/hive_source.h"

#include <algorithm>

#include "connector/dataset.h"
#include "connector/file_columns.h"
#include "connector/hive_rows.h"
#include "connector/parcel.h"
#include "core/error.h"
#include "engine/parallel.h"
#include "format/text/hive.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

constexpr size_t kListingThreads = 8;

/// The columns to read, each of which is a number in the table's columns followed by its partition keys.
class HiveSource : public Source {
 public:
  HiveSource(hive::Table table, const HiveSpec& spec, const std::optional<Schema>& expected)
      : table_(std::move(table)) {
    std::vector<hive::Field> fields = table_.columns;
    fields.append_range(table_.partition_keys);
    std::vector<std::string> there;
    there.reserve(fields.size());
    for (const hive::Field& field : fields) there.push_back(field.name);
    const std::vector<std::string> wanted = expected ? names_of(*expected) : there;
    const std::vector<std::optional<size_t>> found = match_names(wanted, there);
    for (size_t i = 0; i < wanted.size(); ++i) {
      // As in an import with --hive-import, a column may go by its position.
      const bool is_renamed =
          !spec.hcatalog && wanted.size() == table_.columns.size() && !std::ranges::contains(found, i);
      const std::optional<size_t> number = !found[i] && is_renamed ? i : found[i];
      if (!number) {
        fail(ErrorKind::kUsage, "The Hive table {} has no column '{}'. Use --columns to name those to take.{}",
             table_.name.shown(), wanted[i], did_you_mean(wanted[i], there));
      }
      numbers_.push_back(*number);
      Column& column = schema_.emplace_back(hive_type_of(table_, fields[*number]).column);
      column.name = wanted[i];
      if (expected && (*expected)[i].is_temporal() && column.kind == Kind::kInt64) column.kind = Kind::kEpochMillis;
    }
  }

  HiveSource(hive::Table table, std::vector<size_t> numbers, Schema schema)
      : table_(std::move(table)), numbers_(std::move(numbers)), schema_(std::move(schema)) {}

  Schema schema() final { return schema_; }
  std::optional<int64_t> expected_rows() final { return std::nullopt; }
  void finish() final {}
  // Every read hands on a batch soon, and is stopped there.
  void interrupt() noexcept final {}

 protected:
  hive::Table table_;
  std::vector<size_t> numbers_;
  Schema schema_;
};

/// Some of a table's files.
struct HiveFilesBrief {
  hive::Table table;
  std::vector<size_t> numbers;
  Schema schema;
  std::string zone;
  std::vector<std::pair<Location, hive::Partition>> files;
};

class TableFilesSource final : public HiveSource, public DivisibleSource {
 public:
  explicit TableFilesSource(const HiveFilesBrief& brief)
      : HiveSource(brief.table, brief.numbers, brief.schema), readers_(1), zone_(brief.zone) {
    for (const auto& [file, partition] : brief.files) {
      files_.emplace_back(file, partitions_.size());
      partitions_.push_back(partition);
    }
  }

  TableFilesSource(const hive::Table& table, std::vector<hive::Partition> partitions, const HiveSpec& spec,
                   const std::optional<Schema>& expected, int readers, std::string zone)
      : HiveSource(table, spec, expected),
        partitions_(std::move(partitions)),
        readers_(readers),
        zone_(std::move(zone)) {
    std::vector<std::vector<Location>> listed(partitions_.size());
    in_parallel(listed.size(), kListingThreads, {}, [&](size_t i, const std::stop_token&) {
      listed[i] = data_files_if_any(locate(partitions_[i].storage.location, spec.properties));
    });
    for (size_t i = 0; i < listed.size(); ++i) {
      for (Location& file : listed[i]) files_.emplace_back(std::move(file), i);
    }
  }

  Plan plan(std::span<const Wish> /*wishes*/) override {
    Plan plan{.delivered = schema_, .readers = readers_};
    for (size_t i = 0; i < std::max<size_t>(files_.size(), 1); ++i) plan.splits.push_back({std::to_string(i)});
    return plan;
  }

  std::vector<Brief> divide(const Plan& plan, int tasks) override {
    std::vector<Brief> briefs(std::min<size_t>(tasks, plan.splits.size()));
    for (size_t task = 0; task < briefs.size(); ++task) {
      HiveFilesBrief brief{.table = table_, .numbers = numbers_, .schema = schema_, .zone = zone_};
      for (size_t i = task; i < files_.size(); i += briefs.size())
        brief.files.emplace_back(files_[i].first, partitions_[files_[i].second]);
      briefs[task] = {.kind = Brief::kHiveSource, .details = pack(brief)};
    }
    return briefs;
  }

  void read(int /*reader*/, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    if (files_.empty()) return;
    const auto& [file, number] = files_[std::stoul(split.text)];
    const hive::Partition& partition = partitions_[number];
    hive::Table table = table_;
    table.storage = partition.storage;
    std::vector<size_t> fields;
    std::vector<size_t> places;
    for (size_t i = 0; i < numbers_.size(); ++i) {
      if (numbers_[i] >= table.columns.size()) continue;
      fields.push_back(numbers_[i]);
      places.push_back(i);
    }
    LossLog found;
    read_hive_file(file, table, fields, zone_, found, [&](const Batch& stored) {
      for (const LossLog::Refusal& refusal : found.take_refusals())
        losses.report(places[refusal.column], refusal.row, refusal.misfit, refusal.detail);
      Batch batch{.rows = stored.rows};
      for (size_t i = 0, next = 0; i < numbers_.size(); ++i) {
        if (numbers_[i] < table.columns.size()) {
          batch.columns.push_back(stored.columns[next++]);
          continue;
        }
        const std::string& value = partition.values[numbers_[i] - table.columns.size()];
        const Array text = repeated(value == hive::kDefaultPartition ? std::nullopt : std::optional(value), batch.rows);
        batch.columns.push_back(text::parse_as_hive(schema_[i], text, {.log = &losses, .column = i}));
      }
      handler(std::move(batch));
    });
  }

 private:
  std::vector<hive::Partition> partitions_;
  std::vector<std::pair<Location, size_t>> files_;  // Each with the number of its partition.
  int readers_;
  std::string zone_;
};

class QuerySource final : public HiveSource {
 public:
  QuerySource(const hive::Table& table, std::unique_ptr<hive::SqlCatalog> catalog, hive::PartitionSpec partition,
              const HiveSpec& spec, const std::optional<Schema>& expected)
      : HiveSource(table, spec, expected), catalog_(std::move(catalog)), partition_(std::move(partition)) {}

  Plan plan(std::span<const Wish> /*wishes*/) override { return {.delivered = schema_, .splits = {{query()}}}; }

  void read(int /*reader*/, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    catalog_->session().run({{split.text}}, [&](const std::vector<hive::Row>& rows) {
      Batch batch{.rows = std::ssize(rows)};
      for (size_t i = 0; i < schema_.size(); ++i) {
        const Column column = schema_[i].as(Kind::kString);
        ArrayBuilder text(column, batch.rows);
        for (int64_t row = 0; row < batch.rows; ++row) {
          const std::optional<std::string>& value = rows[row].at(i);
          const bool is_default = numbers_[i] >= table_.columns.size() && value == hive::kDefaultPartition;
          value && !is_default ? text.set_bytes(row, *value) : text.set_null(row);
        }
        batch.columns.push_back(text::parse_as_hive(schema_[i], text.finish(), {.log = &losses, .column = i}));
      }
      handler(std::move(batch));
    });
  }

 private:
  std::string query() const {
    const size_t width = table_.columns.size();
    std::vector<std::string> columns;
    for (size_t i = 0; i < numbers_.size(); ++i) {
      const hive::Field& field =
          numbers_[i] < width ? table_.columns[numbers_[i]] : table_.partition_keys[numbers_[i] - width];
      const std::string name = hive::quote_name(field.name);
      columns.push_back(schema_[i].kind == Kind::kBinary ? fmt::format("base64({})", name)
                                                         : fmt::format("CAST({} AS STRING)", name));
    }
    std::vector<std::string> filters;
    for (size_t i = 0; i < partition_.size(); ++i) {
      if (const auto& value = partition_[i])
        filters.push_back(hive::quote_name(table_.partition_keys[i].name) + " = " + hive::quote_text(*value));
    }
    return fmt::format("SELECT {} FROM {}{}{}", join(columns, ", "), hive::quote_name(table_.name),
                       filters.empty() ? "" : " WHERE ", join(filters, " AND "));
  }

  std::unique_ptr<hive::SqlCatalog> catalog_;
  hive::PartitionSpec partition_;
};

hive::Table require_hive_table(hive::Catalog& catalog, const hive::Name& name) {
  std::optional<hive::Table> table = catalog.describe(name);
  if (!table) fail(ErrorKind::kUsage, "Hive has no table {}.", name.shown());
  return *std::move(table);
}

std::vector<hive::Partition> chosen_partitions(hive::Metastore& metastore, const hive::Table& table,
                                               const hive::PartitionSpec& wanted) {
  if (wanted.empty()) return {{.storage = table.storage}};
  std::vector<std::string> names = metastore.partition_names(table.name);
  std::erase_if(names, [&](const std::string& name) {
    return !std::ranges::equal(wanted, hive::partition_values(name),
                               [](const auto& given, const std::string& value) { return !given || given == value; });
  });
  return metastore.partitions(table.name, names);
}

}  // namespace

std::unique_ptr<Source> make_hive_task_source(const Brief& brief, const TaskContext& context) {
  return std::make_unique<TableFilesSource>(unpack<HiveFilesBrief>(brief.details, context.site));
}

std::unique_ptr<Source> make_hive_source(const HiveSpec& spec, const std::optional<Schema>& expected, int readers,
                                         const std::string& zone, const std::stop_token& stop) {
  const hive::Access& access = spec.access;
  std::string opaque;
  if (access.has_metastore()) {
    const std::unique_ptr<hive::Metastore> metastore = access.open_metastore(stop);
    const hive::Table table = require_hive_table(*metastore, spec.name);
    std::vector<hive::Partition> partitions = chosen_partitions(*metastore, table, static_partition(spec, table));
    hive::Table part = table;
    opaque = hive::why_opaque(table);
    for (size_t i = 0; opaque.empty() && i < partitions.size(); ++i) {
      part.storage = partitions[i].storage;
      opaque = hive::why_opaque(part);
    }
    if (opaque.empty())
      return std::make_unique<TableFilesSource>(table, std::move(partitions), spec, expected, readers, zone);
  }
  std::unique_ptr<hive::SqlCatalog> sql =
      access.open_sql(stop, opaque.empty() ? "" : fmt::format("The Hive table {} {}", spec.name.shown(), opaque));
  const hive::Table table = require_hive_table(*sql, spec.name);
  hive::PartitionSpec partition = static_partition(spec, table);
  opaque = hive::why_opaque(table);
  if (opaque.empty() && partition.empty())
    return std::make_unique<TableFilesSource>(table, std::vector<hive::Partition>{{.storage = table.storage}}, spec,
                                              expected, readers, zone);
  if (!access.has_server()) {
    fail(ErrorKind::kUsage,
         "The Hive table {} {}, so its rows must come from HiveServer2. Give --hs2-url with its address.",
         spec.name.shown(), opaque.empty() ? "is partitioned and no metastore is known" : opaque);
  }
  return std::make_unique<QuerySource>(table, std::move(sql), std::move(partition), spec, expected);
}

}  // namespace ladle
