#include "catalog/iceberg/table.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 2;
constexpr int kDeepestJson = 300;

bool is_deeper(const json& value, int levels) {
  return value.is_structured() &&
         (levels == 0 || std::ranges::any_of(value, [&](const json& part) { return is_deeper(part, levels - 1); }));
}

void require_readable(const TableName& name, const json& metadata) {
  if (const int version = metadata.at("format-version"); version > kFormatVersion)
    fail(ErrorKind::kUsage, "The Iceberg table {} has format version {}, and Ladle writes only version 2.",
         name.shown(), version);
  if (member(metadata, "properties").contains("encryption.key-id"))
    fail(ErrorKind::kUsage, "The Iceberg table {} is encrypted, which Ladle does not support.", name.shown());
}

std::vector<Field> read_struct(const json& type, std::map<int, Type>& types) {
  std::vector<Field> fields;
  for (const json& each : type.at("fields")) {
    Field field{.id = each.at("id"), .name = each.at("name"), .required = each.at("required")};
    const json& inner = each.at("type");
    if (inner.is_string()) field.type = parse_type(inner.get<std::string>());
    if (inner.contains("fields")) read_struct(inner, types);
    if (field.type) types[field.id] = *field.type;
    fields.push_back(std::move(field));
  }
  return fields;
}

const json& current_schema(const Table& table) {
  for (const json& schema : table.document->at("schemas")) {
    if (schema.at("schema-id") == table.schema_id) return schema;
  }
  fail(ErrorKind::kData, "The Iceberg table {} lacks its current schema, {}.", table.name.shown(), table.schema_id);
}

PartitionSpec read_spec(const json& spec) {
  PartitionSpec read{.id = spec.at("spec-id")};
  for (const json& field : spec.at("fields")) {
    read.fields.push_back({.source = field.at("source-id"),
                           .id = field.at("field-id"),
                           .name = field.at("name"),
                           .transform = Transform::parse(field.at("transform").get<std::string>())});
  }
  return read;
}

std::map<std::string, int> read_name_mapping(const std::string& text) {
  std::map<std::string, int> ids;
  for (const json& field : parse_json(text)) {
    if (member(field, "field-id").is_null()) continue;
    for (const json& name : field.at("names")) ids[name.get<std::string>()] = field.at("field-id");
  }
  return ids;
}

void add_fields(json& schema, std::span<const Field> fields) {
  for (const Field& field : fields) {
    schema["fields"].push_back(
        {{"id", field.id}, {"name", field.name}, {"required", field.required}, {"type", name_of(field.primitive())}});
  }
}

}  // namespace

Table::Table(TableName table_name, json metadata)
    : name(std::move(table_name)), document(std::make_shared<const json>(std::move(metadata))) {
  const json& all = *document;
  require_readable(name, all);
  uuid = all.at("table-uuid");
  location = all.at("location");
  location.erase(location.find_last_not_of('/') + 1);
  properties = properties_in(member(all, "properties"));
  last_sequence_number = all.value("last-sequence-number", int64_t{0});
  last_updated = all.value("last-updated-ms", int64_t{0});

  schema_id = all.at("current-schema-id");
  last_column_id = all.at("last-column-id");
  std::map<int, const json*> schemas;
  for (const json& schema : all.at("schemas")) schemas[schema.at("schema-id")] = &schema;
  for (const auto& [id, schema] : schemas) {
    for (const Field& field : read_struct(*schema, types)) former_ids[field.name] = field.id;
  }
  fields = read_struct(current_schema(*this), types);
  name_mapping = read_name_mapping(properties.get("schema.name-mapping.default").value_or("[]"));

  for (const json& each : all.at("partition-specs")) specs.push_back(read_spec(each));
  default_spec = all.at("default-spec-id");

  for (const json& snapshot : member(all, "snapshots")) {
    snapshots.push_back({.id = snapshot.at("snapshot-id"),
                         .manifest_list = snapshot.value("manifest-list", ""),
                         .summary = properties_in(member(snapshot, "summary"))});
  }
  // Java writes -1 for none.
  if (const json& id = member(all, "current-snapshot-id"); !id.is_null() && id.get<int64_t>() != -1)
    main = id.get<int64_t>();
  if (main && (current() == nullptr || current()->manifest_list.empty()))
    fail(ErrorKind::kData, "The current snapshot of the Iceberg table {} has no manifest list.", name.shown());
}

void Table::require_writable() const {
  if (document->at("format-version") == kFormatVersion) return;
  fail(ErrorKind::kUsage,
       "The Iceberg table {} has format version 1, and Ladle writes only version 2. Setting its property "
       "format-version to 2 upgrades it.",
       name.shown());
}

const Snapshot* Table::find_snapshot(int64_t id) const {
  const auto found = std::ranges::find(snapshots, id, &Snapshot::id);
  return found == snapshots.end() ? nullptr : &*found;
}

const PartitionSpec& Table::spec(int id) const {
  const auto found = std::ranges::find(specs, id, &PartitionSpec::id);
  if (found == specs.end()) fail(ErrorKind::kData, "The Iceberg table {} has no partition spec {}.", name.shown(), id);
  return *found;
}

const Type& Table::type_of(int field) const {
  const auto found = types.find(field);
  if (found == types.end())
    fail(ErrorKind::kData, "The Iceberg table {} has no primitive column with the id {}.", name.shown(), field);
  return found->second;
}

std::vector<Type> Table::partition_types(const PartitionSpec& of) const {
  std::vector<Type> results;
  for (const PartitionField& field : of.fields) {
    if (!field.transform) {
      fail(ErrorKind::kUsage, "The Iceberg table {} has the partition field '{}', whose transform Ladle does not know.",
           name.shown(), field.name);
    }
    // Such a field is always NULL, and its column may be long gone.
    const bool is_lost = field.transform->function == Transform::Function::kVoid && !types.contains(field.source);
    results.push_back(is_lost ? Type{.kind = Kind::kInt32} : field.transform->result(type_of(field.source)));
  }
  return results;
}

json schema_of(std::span<const Field> fields) {
  json schema{{"type", "struct"}, {"schema-id", 0}, {"fields", json::array()}};
  add_fields(schema, fields);
  return schema;
}

json schema_of(const Table& table, std::span<const Field> changed) {
  json schema = current_schema(table);
  if (changed.empty()) return schema;
  int highest = 0;
  for (const json& each : table.document->at("schemas")) highest = std::max(highest, each.at("schema-id").get<int>());
  schema["schema-id"] = highest + 1;
  json& fields = schema["fields"];
  for (const Field& field : changed) {
    const auto old = std::ranges::find_if(fields, [&](const json& each) { return each.at("id") == field.id; });
    if (old == fields.end()) {
      add_fields(schema, {&field, 1});
    } else if (field.is_dropped) {
      fields.erase(old);
    } else {
      (*old)["type"] = name_of(field.primitive());
    }
  }
  return schema;
}

json json_of(const PartitionSpec& spec) {
  json fields = json::array();
  for (const PartitionField& field : spec.fields) {
    fields.push_back({{"source-id", field.source},
                      {"field-id", field.id},
                      {"name", field.name},
                      {"transform", field.transform.value_or(Transform{}).text()}});
  }
  return {{"spec-id", spec.id}, {"fields", std::move(fields)}};
}

Properties properties_in(const json& object) {
  Properties properties;
  for (const auto& [name, value] : object.items()) {
    if (value.is_string()) properties.set(name, value.get<std::string>());
  }
  return properties;
}

const json& member(const json& object, const char* name) {
  static const json null;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

json parse_json(std::string_view text) {
  // The parser does not recurse, but copying or printing a document does.
  json document = json::parse(text);
  if (is_deeper(document, kDeepestJson)) throw json::other_error::create(0, "it is nested too deeply", nullptr);
  return document;
}

}  // namespace ladle::iceberg
