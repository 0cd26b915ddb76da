#include "connector/hive/source.h"

#include <algorithm>

#include "catalog/hive/link.h"
#include "connector/dataset.h"
#include "connector/file_columns.h"
#include "connector/hive/rows.h"
#include "core/error.h"
#include "engine/pack.h"
#include "engine/parallel.h"
#include "format/text/hive.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

constexpr size_t kListingThreads = 8;

/// The columns to read, each of which is a number in the table's columns followed by its partition keys.
struct HiveColumns {
  hive::Table table;
  std::vector<size_t> numbers;
  Schema schema;
};

HiveColumns choose_columns(const hive::Table& table, const HiveSpec& spec, const std::optional<Schema>& expected) {
  HiveColumns chosen{.table = table};
  std::vector<hive::Field> fields = table.columns;
  fields.append_range(table.partition_keys);
  const std::vector<std::string> there = hive::names_of(fields);
  const std::vector<std::string> wanted = expected ? names_of(*expected) : there;
  const std::vector<std::optional<size_t>> found = match_names(wanted, there);
  for (size_t i = 0; i < wanted.size(); ++i) {
    // As in an import with --hive-import, a column may go by its position.
    const bool is_renamed = !spec.hcatalog && wanted.size() == table.columns.size() && !std::ranges::contains(found, i);
    const std::optional<size_t> number = !found[i] && is_renamed ? i : found[i];
    if (!number) {
      fail(ErrorKind::kUsage, "The Hive table {} has no column '{}'. Use --columns to name those to take.{}",
           table.name.shown(), wanted[i], did_you_mean(wanted[i], there));
    }
    chosen.numbers.push_back(*number);
    Column& column = chosen.schema.emplace_back(hive_type_of(table, fields[*number]).column);
    column.name = wanted[i];
    if (expected && (*expected)[i].is_temporal() && column.kind == Kind::kInt64) column.kind = Kind::kEpochMillis;
  }
  return chosen;
}

/// A split is the number of one of its files, or empty if it has none.
struct HiveShare {
  HiveColumns columns;
  std::string zone;
  /// Each with the number of its partition.
  std::vector<std::pair<Location, size_t>> files;
  std::vector<hive::Partition> partitions;
};

class TableFilesReader final : public Reader {
 public:
  explicit TableFilesReader(HiveShare share) : share_(std::move(share)) {}

  void read(int /*lane*/, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    if (split.text.empty()) return;
    const auto& [whole, numbers, schema] = share_.columns;
    const auto& [file, number] = share_.files[std::stoul(split.text)];
    const hive::Partition& partition = share_.partitions[number];
    hive::Table table = whole;
    table.storage = partition.storage;
    std::vector<size_t> fields;
    std::vector<size_t> places;
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] >= table.columns.size()) continue;
      fields.push_back(numbers[i]);
      places.push_back(i);
    }
    LossLog found;
    read_hive_file(file, table, fields, share_.zone, found, [&](const Batch& stored) {
      for (const LossLog::Refusal& refusal : found.take_refusals())
        losses.report(places[refusal.column], refusal.row, refusal.misfit, refusal.detail);
      Batch batch{.rows = stored.rows};
      for (size_t i = 0, next = 0; i < numbers.size(); ++i) {
        if (numbers[i] < table.columns.size()) {
          batch.columns.push_back(stored.columns[next++]);
          continue;
        }
        const std::string& value = partition.values[numbers[i] - table.columns.size()];
        const Array text = repeated(value == kNullPartition ? std::nullopt : std::optional(value), batch.rows);
        batch.columns.push_back(text::parse_as_hive(schema[i], text, {.log = &losses, .column = i}));
      }
      handler(std::move(batch));
    });
  }

 private:
  HiveShare share_;
};

/// Strings and bytes come in hexadecimal: a program's output, and the result files of Hive 1, break at a line break.
class QueryReader final : public Reader {
 public:
  /// `columns` and `catalog` outlive it.
  QueryReader(const HiveColumns& columns, hive::SqlCatalog& catalog, hive::PartitionSpec partition)
      : table_(columns.table),
        numbers_(columns.numbers),
        schema_(columns.schema),
        catalog_(catalog),
        partition_(std::move(partition)) {}

  void read(int /*lane*/, const Split& /*split*/, LossLog& losses, const BatchHandler& handler) override {
    catalog_.session().run({{query()}}, [&](std::vector<hive::Row> rows) {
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
      const bool is_default = numbers_[i] >= table_.columns.size() && value == kNullPartition;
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

  const hive::Table& table_;
  const std::vector<size_t>& numbers_;
  const Schema& schema_;
  hive::SqlCatalog& catalog_;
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

class HiveSource final : public Source {
 public:
  HiveSource(HiveSpec spec, int readers, std::string zone, SourceFacts facts, const std::stop_token& stop)
      : spec_(std::move(spec)),
        link_(spec_.access, true, stop),
        readers_(readers),
        facts_(std::move(facts)),
        all_{.zone = std::move(zone)} {}

  SourceFacts facts() override { return facts_; }

  void begin(const Demand& demand) override {
    if (demand.in_order) readers_ = 1;
    all_.columns = choose_columns(find_rows(), spec_, demand.columns);
  }

  Schema schema() override { return all_.columns.schema; }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    if (!catalog_) return {.delivered = schema(), .readers = readers_, .open = open_hive_reader};
    const auto open = [this](const Packed& /*details*/, const TaskContext& /*context*/) {
      return std::make_unique<QueryReader>(all_.columns, *catalog_,
                                           static_partition(spec_.partition, all_.columns.table));
    };
    return {.delivered = schema(),
            .open = open,
            .why_local = "Tasks on YARN cannot read a table that only Hive itself can"};
  }

  std::vector<Share> divide(int tasks) override {
    HiveShare share = all_;
    std::vector<Share> shares;
    for (auto& files : deal<std::pair<Location, size_t>>(all_.files, tasks)) {
      share.files = std::move(files);
      shares.push_back({.details = pack(share), .splits = numbered_splits(share.files.size())});
    }
    return shares;
  }

 private:
  // Either lists the files, or leaves a catalog to select from.
  hive::Table find_rows() {
    if (hive::Metastore* metastore = link_.metastore()) {
      hive::Table table = require_hive_table(link_, spec_.name);
      std::vector<hive::Partition> partitions =
          chosen_partitions(*metastore, table, static_partition(spec_.partition, table));
      hive::Table part = table;
      std::string opaque = hive::why_opaque(table);
      for (size_t i = 0; opaque.empty() && i < partitions.size(); ++i) {
        part.storage = partitions[i].storage;
        opaque = hive::why_opaque(part);
      }
      if (opaque.empty() && list_files(std::move(partitions))) return table;
      link_.turn_to_sql(fmt::format("The Hive table {} {}", spec_.name.shown(), opaque));
    }
    hive::Table table = require_hive_table(link_, spec_.name);
    const bool is_plain = static_partition(spec_.partition, table).empty() && hive::why_opaque(table).empty();
    const std::vector<hive::Partition> whole{{.storage = table.storage}};
    if (!is_plain || !list_files(whole)) catalog_ = link_.take_sql();
    return table;
  }

  // Returns false if they are closed to this user, who may still select from the table.
  bool list_files(std::vector<hive::Partition> partitions) {
    std::vector<std::vector<Location>> listed(partitions.size());
    try {
      in_parallel(listed.size(), kListingThreads, {}, [&](size_t i, const std::stop_token&) {
        listed[i] = data_files_if_any(locate(partitions[i].storage.location, spec_.properties));
      });
    } catch (const Denied&) {
      if (!link_.try_sql()) throw;
      return false;
    }
    for (size_t i = 0; i < listed.size(); ++i) {
      for (Location& file : listed[i]) all_.files.emplace_back(std::move(file), i);
    }
    all_.partitions = std::move(partitions);
    return true;
  }

  HiveSpec spec_;
  hive::Link link_;
  int readers_;
  SourceFacts facts_;
  HiveShare all_;
  std::unique_ptr<hive::SqlCatalog> catalog_;
};

}  // namespace

std::unique_ptr<Source> open_hive_source(HiveSpec spec, int readers, std::string zone, SourceFacts facts,
                                         const std::stop_token& stop) {
  return std::make_unique<HiveSource>(std::move(spec), readers, std::move(zone), std::move(facts), stop);
}

std::unique_ptr<Reader> open_hive_reader(const Packed& details, const TaskContext& /*context*/) {
  return std::make_unique<TableFilesReader>(unpack<HiveShare>(details));
}

}  // namespace ladle
