#include "connector/hive_source.h"

#include <algorithm>

#include "catalog/hive/link.h"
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

/// Strings and bytes come in hexadecimal: a program's output, and the result files of Hive 1, break at a line break.
class QuerySource final : public HiveSource {
 public:
  QuerySource(const hive::Table& table, std::unique_ptr<hive::SqlCatalog> catalog, hive::PartitionSpec partition,
              const HiveSpec& spec, const std::optional<Schema>& expected)
      : HiveSource(table, spec, expected), catalog_(std::move(catalog)), partition_(std::move(partition)) {}

  Plan plan(std::span<const Wish> /*wishes*/) override { return {.delivered = schema_, .splits = {{query()}}}; }

  void read(int /*reader*/, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    catalog_->session().run({{split.text}}, [&](std::vector<hive::Row> rows) {
      std::erase_if(rows, [](const hive::Row& row) { return row.empty() || row.front() != kRowMark; });
      Batch batch{.rows = std::ssize(rows)};
      for (size_t i = 0; i < schema_.size(); ++i)
        batch.columns.push_back(column_of(rows, i, {.log = &losses, .column = i}));
      if (batch.rows > 0) handler(std::move(batch));
    });
  }

 private:
  // Tells rows from whatever else a program prints.
  static constexpr std::string_view kRowMark = "ladle-row";

  Array column_of(std::span<const hive::Row> rows, size_t i, ColumnLosses losses) const {
    const bool is_binary = schema_[i].kind == Kind::kBinary;
    const Column column = is_binary ? schema_[i] : schema_[i].as(Kind::kString);
    ArrayBuilder text(column, std::ssize(rows));
    for (const auto& [row, cells] : std::views::enumerate(rows)) {
      if (cells.size() != schema_.size() + 1)
        fail(ErrorKind::kData, "Hive printed something else in the middle of a row.");
      std::optional<std::string> value = cells[i + 1];
      if (value && schema_[i].holds_bytes()) value = from_hexadecimal(*value);
      const bool is_default = numbers_[i] >= table_.columns.size() && value == hive::kDefaultPartition;
      value && !is_default ? text.set_bytes(row, *value) : text.set_null(row);
    }
    return is_binary ? text.finish() : text::parse_as_hive(schema_[i], text.finish(), losses);
  }

  static std::string from_hexadecimal(std::string_view digits) {
    std::string bytes;
    for (size_t at = 0; at < digits.size(); at += 2) {
      const auto byte = parse_integer<uint8_t>(digits.substr(at, 2), 16);
      if (!byte) fail(ErrorKind::kData, "Hive printed something else in the middle of a row.");
      bytes += static_cast<char>(*byte);
    }
    return bytes;
  }

  std::string query() const {
    const size_t width = table_.columns.size();
    std::vector<std::string> columns{hive::quote_text(kRowMark)};
    for (size_t i = 0; i < numbers_.size(); ++i) {
      const hive::Field& field =
          numbers_[i] < width ? table_.columns[numbers_[i]] : table_.partition_keys[numbers_[i] - width];
      const std::string name = hive::quote_name(field.name);
      const std::string value = schema_[i].kind == Kind::kBinary ? name : fmt::format("CAST({} AS STRING)", name);
      columns.push_back(fmt::format("{} AS c{}", schema_[i].holds_bytes() ? "hex(" + value + ")" : value, i));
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

hive::Table require_hive_table(hive::Link& link, const hive::Name& name) {
  std::optional<hive::Table> table = link.describe(name);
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
  hive::Link link(spec.access, true, stop);
  // Null if the files are closed to this user, who may still select from the table.
  const auto files_of = [&](const hive::Table& table,
                            std::vector<hive::Partition> partitions) -> std::unique_ptr<Source> {
    try {
      return std::make_unique<TableFilesSource>(table, std::move(partitions), spec, expected, readers, zone);
    } catch (const Denied&) {
      if (!link.try_sql()) throw;
      return nullptr;
    }
  };
  if (hive::Metastore* metastore = link.metastore()) {
    const hive::Table table = require_hive_table(link, spec.name);
    std::vector<hive::Partition> partitions = chosen_partitions(*metastore, table, static_partition(spec, table));
    hive::Table part = table;
    std::string opaque = hive::why_opaque(table);
    for (size_t i = 0; opaque.empty() && i < partitions.size(); ++i) {
      part.storage = partitions[i].storage;
      opaque = hive::why_opaque(part);
    }
    if (opaque.empty()) {
      if (auto source = files_of(table, std::move(partitions))) return source;
    }
    link.turn_to_sql(fmt::format("The Hive table {} {}", spec.name.shown(), opaque));
  }
  const hive::Table table = require_hive_table(link, spec.name);
  hive::PartitionSpec partition = static_partition(spec, table);
  if (hive::why_opaque(table).empty() && partition.empty()) {
    if (auto source = files_of(table, {{.storage = table.storage}})) return source;
  }
  return std::make_unique<QuerySource>(table, link.take_sql(), std::move(partition), spec, expected);
}

}  // namespace ladle
