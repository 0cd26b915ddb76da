#include "connector/iceberg/source.h"

#include <algorithm>

#include "connector/file_columns.h"
#include "connector/files.h"
#include "connector/iceberg/data_reader.h"
#include "connector/iceberg/deletes.h"
#include "connector/iceberg/layout.h"
#include "connector/iceberg/table_copy.h"

namespace ladle::iceberg {
namespace {

/// A split is the number of one of its files, or empty if it has none.
struct FilesShare {
  TableCopy table;
  /// So that a runner sees whether its tasks can reach it.
  Location data_folder;
  Properties properties;
  std::vector<Field> fields;
  std::vector<Entry> files;
  std::vector<Entry> deletes;
};

bool is_uuid(const Field& field) { return field.primitive().is_uuid; }

// A uuid is text here, as it is from a database.
Schema offered_columns(std::span<const Field> fields) {
  Schema columns = columns_of(fields);
  for (const auto& [column, field] : std::views::zip(columns, fields)) {
    if (is_uuid(field)) column = {.name = column.name, .kind = Kind::kString};
  }
  return columns;
}

Array uuids_as_text(const Array& uuids) {
  constexpr size_t kUuidCharacters = 36;
  return map_short_bytes({.kind = Kind::kString}, uuids, kUuidCharacters, [&](int64_t row, char* to) {
    for (const auto [i, byte] : std::views::enumerate(uuids.bytes(row).substr(0, 16))) {
      if (i == 4 || i == 6 || i == 8 || i == 10) *to++ = '-';
      to = fmt::format_to(to, "{:02x}", static_cast<uint8_t>(byte));
    }
    return to;
  });
}

class FilesReader final : public Reader {
 public:
  FilesReader(FilesShare share, const TaskContext& context)
      : share_(std::move(share)),
        table_(share_.table.table()),
        warehouse_(table_, share_.properties),
        memory_(merge_memory(share_.properties) / context.lanes),
        stop_(context.stop) {}

  void read(int /*lane*/, const Split& split, LossLog& /*losses*/, const BatchHandler& handler) override {
    if (split.text.empty()) return;
    const Entry& entry = share_.files.at(std::stoul(split.text));
    const Schema columns = columns_of(share_.fields);
    std::vector<Field> fields = share_.fields;
    DeletedRows deleted(table_, warehouse_, entry, share_.deletes, fields, memory_, stop_);
    int64_t first = 0;
    read_rows(table_, warehouse_, entry.file, fields, stop_, [&](Batch batch) {
      deleted.look_at(batch, std::exchange(first, first + batch.rows));
      batch.columns.resize(columns.size());
      if (!share_.deletes.empty()) {
        std::vector<int64_t> kept;
        for (int64_t row = 0; row < batch.rows; ++row) {
          if (!deleted.contains(row)) kept.push_back(row);
        }
        if (std::ssize(kept) < batch.rows) batch = take_rows(columns, batch, kept);
      }
      for (const auto& [values, field] : std::views::zip(batch.columns, share_.fields)) {
        if (is_uuid(field)) values = uuids_as_text(values);
      }
      if (batch.rows > 0) handler(std::move(batch));
    });
  }

 private:
  FilesShare share_;
  Table table_;
  Warehouse warehouse_;
  size_t memory_;
  std::stop_token stop_;
};

Table require_table(const Target& target, const std::stop_token& stop) {
  std::optional<Table> table = open_catalog(target.catalog, target.properties, stop)->load(target.name);
  if (!table) fail(ErrorKind::kUsage, "The catalog has no Iceberg table {}.", target.name.shown());
  return *std::move(table);
}

class SnapshotSource final : public Source {
 public:
  SnapshotSource(const Target& target, int readers, const std::stop_token& stop)
      : table_(require_table(target, stop)), properties_(target.properties), readers_(readers) {}

  void begin(const Demand& demand) override {
    choose_fields(demand.columns);
    if (demand.in_order) readers_ = 1;
    const Warehouse warehouse(table_, properties_);
    data_folder_ = warehouse.locate(warehouse.data_folder());
    for (const Manifest& manifest : current_manifests(table_, warehouse)) {
      read_live_entries(table_, warehouse, manifest, [&](Entry entry) {
        const bool holds_rows = entry.file.content == Content::kData;
        if (holds_rows) entry.file.metrics = {};
        (holds_rows ? files_ : deletes_).push_back(std::move(entry));
      });
    }
    // Of the rows with one key, the newest must come last.
    std::ranges::stable_sort(files_, {}, &Entry::sequence);
  }

  Schema schema() override { return offered_columns(fields_); }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    return {.delivered = schema(), .readers = readers_, .open = open_reader};
  }

  std::optional<int64_t> expected_rows() override {
    return std::ranges::fold_left(files_, int64_t{0},
                                  [](int64_t rows, const Entry& entry) { return rows + entry.file.rows; });
  }

  std::vector<Share> divide(int tasks) override {
    FilesShare share{.table = TableCopy::of(table_),
                     .data_folder = data_folder_,
                     .properties = properties_,
                     .fields = fields_,
                     .deletes = deletes_};
    std::vector<Share> shares;
    for (std::vector<Entry>& files : deal<Entry>(files_, tasks)) {
      share.files = std::move(files);
      shares.push_back({.details = pack(share), .splits = numbered_splits(share.files.size())});
    }
    return shares;
  }

 private:
  void choose_fields(const std::optional<Schema>& expected) {
    std::vector<std::string> there;
    there.reserve(table_.fields.size());
    for (const Field& field : table_.fields) there.push_back(field.name);
    const std::vector<std::string> wanted = expected ? names_of(*expected) : there;
    for (const auto& [name, place] : std::views::zip(wanted, match_names(wanted, there))) {
      if (!place) {
        fail(ErrorKind::kUsage, "The Iceberg table {} has no column '{}'. Use --columns to name those to take.{}",
             table_.name.shown(), name, did_you_mean(name, there));
      }
      Field& field = fields_.emplace_back(table_.fields[*place]);
      if (!field.type) {
        fail(ErrorKind::kUsage, "The column '{}' of {} is a struct, list or map. Leave it out with --columns.",
             field.name, table_.name.shown());
      }
      field.name = name;
    }
  }

  Table table_;
  Properties properties_;
  int readers_;
  std::vector<Field> fields_;
  Location data_folder_;
  std::vector<Entry> files_;
  std::vector<Entry> deletes_;
};

}  // namespace

std::unique_ptr<Source> open_source(const Target& target, const ReadRequest& request, const std::stop_token& stop) {
  return std::make_unique<SnapshotSource>(target, request.readers, stop);
}

std::unique_ptr<Reader> open_reader(const Packed& details, const TaskContext& context) {
  return std::make_unique<FilesReader>(unpack<FilesShare>(details), context);
}

}  // namespace ladle::iceberg
