#include "catalog/iceberg/manifest.h"

#include <nlohmann/json.hpp>

#include "catalog/iceberg/manifest_schemas.h"
#include "catalog/iceberg/records.h"
#include "format/avro/container.h"

// The numbers in quotes are the field ids that manifest_schemas.cpp names.
namespace ladle::iceberg {
namespace {

using nlohmann::json;

constexpr int64_t kManifestBytes = int64_t{8} << 20;
// By Status.
constexpr std::array kFileCountIds = {"505", "504", "506"};
constexpr std::array kRowCountIds = {"513", "512", "514"};

template <class T>
std::optional<T> nullable(const json& record, const char* id) {
  const json& value = member(record, id);
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

template <class Enum>
Enum one_of_three(int64_t number) {
  if (number < 0 || number > 2) malformed("an entry has the unknown status or content {}", number);
  return static_cast<Enum>(number);
}

/// Calls `visit(field id, key id, map)` for each of the metrics. A value's id follows its key's.
template <class AnyMetrics, class Visit>
void for_each_metric(AnyMetrics& metrics, Visit visit) {
  visit("108", 117, metrics.sizes);
  visit("109", 119, metrics.values);
  visit("110", 121, metrics.nulls);
  visit("137", 138, metrics.nans);
  visit("125", 126, metrics.lower);
  visit("128", 129, metrics.upper);
}

Value partition_value(const Type& type, const json& stored) {
  if (stored.is_null()) return {};
  if (type.is_real()) return stored.get<double>();
  if (type.kind == Kind::kBoolean) return Int128{stored.get<bool>() ? 1 : 0};
  if (type.kind != Kind::kDecimal && !type.column("").holds_bytes()) return Int128{stored.get<int64_t>()};
  const auto& bytes = stored.get_ref<const std::string&>();
  Value value = from_bytes(type, bytes);
  const int size = fixed_bytes_of(type);
  if (value == Value() || (type.length > 0 && std::ssize(bytes) != size) ||
      (size > 0 && std::ssize(to_bytes(type, value)) > size))
    malformed("a partition's value is no {}", name_of(type));
  return value;
}

json stored_partition_value(const Type& type, const Value& value) {
  if (value == Value()) return nullptr;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  const Int128 integer = std::get<Int128>(value);
  if (type.kind == Kind::kBoolean) return integer != 0;
  if (type.kind != Kind::kDecimal) return static_cast<int64_t>(integer);
  const std::string bytes = to_bytes(type, value);
  return std::string(fixed_bytes_of(type) - bytes.size(), integer < 0 ? '\xFF' : '\0') + bytes;
}

DataFile file_in(const json& record, const PartitionSpec& spec, std::span<const Type> types) {
  if (!member(record, "131").is_null()) malformed("it lists an encrypted file");
  DataFile file{.content = one_of_three<Content>(nullable<int64_t>(record, "134").value_or(0)),
                .uri = record.at("100"),
                .format = record.at("101"),
                .spec = spec.id,
                .rows = record.at("103"),
                .bytes = record.at("104"),
                .split_offsets = nullable<std::vector<int64_t>>(record, "132").value_or(std::vector<int64_t>()),
                .equality_ids = nullable<std::vector<int>>(record, "135").value_or(std::vector<int>()),
                .sort_order = nullable<int>(record, "140"),
                .referenced = nullable<std::string>(record, "143")};
  if (file.rows < 0 || file.bytes < 0) malformed("a file's rows or size are negative");
  for (size_t i = 0; i < types.size(); ++i)
    file.partition.push_back(partition_value(types[i], record.at("102").at(std::to_string(spec.fields[i].id))));
  for_each_metric(file.metrics, [&](const char* id, int key_id, auto& map) {
    for (const json& pair : member(record, id))
      pair.at(std::to_string(key_id + 1)).get_to(map[pair.at(std::to_string(key_id)).get<int>()]);
  });
  return file;
}

json record_of(const DataFile& file, const PartitionSpec& spec, std::span<const Type> types) {
  json record{{"134", std::to_underlying(file.content)},
              {"100", file.uri},
              {"101", file.format},
              {"103", file.rows},
              {"104", file.bytes},
              {"140", or_null(file.sort_order)},
              {"143", or_null(file.referenced)}};
  if (!file.split_offsets.empty()) record["132"] = file.split_offsets;
  if (!file.equality_ids.empty()) record["135"] = file.equality_ids;
  for (size_t i = 0; i < types.size(); ++i)
    record["102"][std::to_string(spec.fields[i].id)] = stored_partition_value(types[i], file.partition[i]);
  for_each_metric(file.metrics, [&](const char* id, int key_id, const auto& map) {
    for (const auto& [field, value] : map) {
      json& pair = record[id].emplace_back();
      pair[std::to_string(key_id)] = field;
      pair[std::to_string(key_id + 1)] = value;
    }
  });
  return record;
}

Manifest manifest_in(const json& record) {
  Manifest manifest{.uri = record.at("500"),
                    .bytes = record.at("501"),
                    .spec = record.at("502"),
                    .holds_deletes = nullable<int>(record, "517").value_or(0) != 0,
                    .snapshot = record.at("503"),
                    .sequence = nullable<int64_t>(record, "515").value_or(0),
                    .least_sequence = nullable<int64_t>(record, "516").value_or(0)};
  for (size_t status = 0; status < manifest.files.size(); ++status) {
    manifest.files.at(status) = nullable<int>(record, kFileCountIds.at(status)).value_or(-1);
    manifest.rows.at(status) = nullable<int64_t>(record, kRowCountIds.at(status)).value_or(-1);
  }
  if (member(record, "507").is_null()) return manifest;
  auto& summaries = manifest.partitions.emplace();
  for (const json& summary : record.at("507")) {
    summaries.push_back({.has_null = summary.at("509"),
                         .has_nan = nullable<bool>(summary, "518"),
                         .lower = nullable<std::string>(summary, "510"),
                         .upper = nullable<std::string>(summary, "511")});
  }
  return manifest;
}

json record_of(const Manifest& manifest, int64_t sequence) {
  json record{{"500", manifest.uri},
              {"501", manifest.bytes},
              {"502", manifest.spec},
              {"517", manifest.holds_deletes ? 1 : 0},
              {"515", manifest.sequence.value_or(sequence)},
              {"516", manifest.least_sequence.value_or(sequence)},
              {"503", manifest.snapshot}};
  for (size_t status = 0; status < manifest.files.size(); ++status) {
    record[kFileCountIds.at(status)] = manifest.files.at(status);
    record[kRowCountIds.at(status)] = manifest.rows.at(status);
  }
  if (!manifest.partitions) return record;
  json& summaries = record["507"] = json::array();
  for (const PartitionSummary& summary : *manifest.partitions) {
    summaries.push_back({{"509", summary.has_null},
                         {"518", or_null(summary.has_nan)},
                         {"510", or_null(summary.lower)},
                         {"511", or_null(summary.upper)}});
  }
  return record;
}

void count_in(Manifest& manifest, const Entry& entry) {
  ++manifest.files.at(std::to_underlying(entry.status));
  manifest.rows.at(std::to_underlying(entry.status)) += entry.file.rows;
}

}  // namespace

std::vector<Manifest> listed_manifests(const Snapshot& snapshot, const Warehouse& warehouse) {
  std::vector<Manifest> manifests;
  read_records(*warehouse.open(snapshot.manifest_list),
               [&](const json& record) { manifests.push_back(manifest_in(record)); });
  return manifests;
}

std::vector<std::string> removed_files(const Warehouse& warehouse, const Manifest& manifest) {
  std::vector<std::string> uris;
  read_records(*warehouse.open(manifest.uri), [&](const json& record) {
    if (one_of_three<Status>(record.at("0")) == Status::kDeleted) uris.push_back(record.at("2").at("100"));
  });
  return uris;
}

std::vector<Manifest> current_manifests(const Table& table, const Warehouse& warehouse) {
  if (table.current() == nullptr) return {};
  std::vector<Manifest> manifests = listed_manifests(*table.current(), warehouse);
  if (manifests.empty() && table.current()->summary.get("total-data-files").value_or("0") != "0")
    fail(ErrorKind::kData, "{} is truncated: it lists no manifest.", table.current()->manifest_list);
  for (Manifest& manifest : manifests) {
    // Format version 1 may leave the counts out.
    if (std::ranges::min(manifest.files) >= 0 && std::ranges::min(manifest.rows) >= 0) continue;
    Manifest counted;
    read_live_entries(table, warehouse, manifest, [&](const Entry& entry) { count_in(counted, entry); });
    manifest.files = counted.files;
    manifest.rows = counted.rows;
  }
  std::erase_if(manifests, [](const Manifest& manifest) { return manifest.live_files() == 0; });
  return manifests;
}

void read_live_entries(const Table& table, const Warehouse& warehouse, const Manifest& manifest,
                       const std::function<void(Entry)>& handler) {
  const PartitionSpec& spec = table.spec(manifest.spec);
  const std::vector<Type> types = table.partition_types(spec);
  const std::unique_ptr<InputFile> file = warehouse.open(manifest.uri);
  int64_t live = 0;
  read_records(*file, [&](const json& record) {
    const auto status = one_of_three<Status>(record.at("0"));
    if (status == Status::kDeleted) return;
    ++live;
    const auto inherited = [&](const char* id) {
      return nullable<int64_t>(record, id).or_else([&] { return manifest.sequence; });
    };
    handler({.status = status,
             .snapshot = nullable<int64_t>(record, "1").value_or(manifest.snapshot),
             .sequence = inherited("3"),
             .file_sequence = inherited("4"),
             .file = file_in(record.at("2"), spec, types)});
  });
  // An Avro file that is cut between two blocks looks whole.
  if (live < manifest.live_files()) {
    fail(ErrorKind::kData, "{} is truncated: it lists {} of its {} files.", file->path(), live, manifest.live_files());
  }
}

class ManifestWriter::Open {
 public:
  Open(const ManifestWriter& writer, int spec, bool holds_deletes)
      : spec_(writer.table_.spec(spec)),
        types_(writer.table_.partition_types(spec_)),
        schema_(manifest_schema(spec_, types_)),
        file_(writer.files_.create_metadata("")),
        manifest_{.uri = file_.uri, .spec = spec, .holds_deletes = holds_deletes, .snapshot = writer.snapshot_},
        container_(*file_.output, schema_.dump(), {.codec = Codec::kDeflate}, header(writer)),
        ranges_(types_.size()) {}

  void add(const Entry& entry) {
    put_record(schema_,
               {{"0", std::to_underlying(entry.status)},
                {"1", entry.snapshot},
                {"3", or_null(entry.sequence)},
                {"4", or_null(entry.file_sequence)},
                {"2", record_of(entry.file, spec_, types_)}},
               container_.block());
    container_.end_record();
    count_in(manifest_, entry);
    if (entry.status != Status::kDeleted && entry.sequence)
      manifest_.least_sequence = std::min(*entry.sequence, manifest_.least_sequence.value_or(INT64_MAX));
    for (size_t i = 0; i < ranges_.size(); ++i) ranges_[i].add(entry.file.partition[i]);
  }

  bool is_full() const { return file_.output->size() >= kManifestBytes; }

  Manifest close() {
    container_.finish();
    file_.output->close();
    manifest_.bytes = file_.output->size();
    // Readers disagree on the order of these.
    if (std::ranges::any_of(types_, [](const Type& type) { return type.is_real() || type.is_uuid; })) return manifest_;
    auto& summaries = manifest_.partitions.emplace();
    for (size_t i = 0; i < ranges_.size(); ++i) {
      PartitionSummary& summary = summaries.emplace_back(ranges_[i].has_null, false);
      if (ranges_[i].least == Value()) continue;
      summary.lower = to_bytes(types_[i], ranges_[i].least);
      summary.upper = to_bytes(types_[i], ranges_[i].greatest);
    }
    return manifest_;
  }

 private:
  avro_format::Header header(const ManifestWriter& writer) const {
    const json schema = schema_of(writer.table_, writer.changed_);
    return {{"schema", schema.dump()},
            {"schema-id", schema.at("schema-id").dump()},
            {"partition-spec", json_of(spec_).at("fields").dump()},
            {"partition-spec-id", std::to_string(spec_.id)},
            {"format-version", "2"},
            {"content", manifest_.holds_deletes ? "deletes" : "data"}};
  }

  const PartitionSpec& spec_;
  std::vector<Type> types_;
  json schema_;
  NewFiles::File file_;
  Manifest manifest_;
  avro_format::ContainerWriter container_;
  std::vector<Range> ranges_;
};

ManifestWriter::ManifestWriter(const Table& table, std::span<const Field> changed, int64_t snapshot, NewFiles& files)
    : table_(table), changed_(changed.begin(), changed.end()), snapshot_(snapshot), files_(files) {}

ManifestWriter::~ManifestWriter() = default;

void ManifestWriter::add(const Entry& entry) {
  const std::pair key(entry.file.spec, entry.file.content != Content::kData);
  std::unique_ptr<Open>& open = open_[key];
  if (!open) open = std::make_unique<Open>(*this, key.first, key.second);
  open->add(entry);
  if (!open->is_full()) return;
  closed_.push_back(open->close());
  open_.erase(key);
}

std::vector<Manifest> ManifestWriter::finish() {
  for (const auto& [key, open] : std::exchange(open_, {})) closed_.push_back(open->close());
  return std::exchange(closed_, {});
}

std::string write_manifest_list(const Table& table, int64_t snapshot, std::span<const Manifest> manifests,
                                NewFiles& files) {
  const int64_t sequence = table.last_sequence_number + 1;
  const json schema = manifest_list_schema();
  const NewFiles::File file = files.create_metadata(fmt::format("snap-{}-", snapshot));
  avro_format::ContainerWriter container(*file.output, schema.dump(), {.codec = Codec::kDeflate},
                                         {{"snapshot-id", std::to_string(snapshot)},
                                          {"parent-snapshot-id", or_null(table.main).dump()},
                                          {"sequence-number", std::to_string(sequence)},
                                          {"format-version", "2"}});
  for (const Manifest& manifest : manifests) {
    put_record(schema, record_of(manifest, sequence), container.block());
    container.end_record();
  }
  container.finish();
  file.output->close();
  return file.uri;
}

}  // namespace ladle::iceberg
