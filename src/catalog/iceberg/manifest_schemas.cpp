#include "catalog/iceberg/manifest_schemas.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "format/stored_types.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

json required_field(int id, std::string_view name, json type) {
  return {{"name", name}, {"type", std::move(type)}, {"field-id", id}};
}

json optional_field(int id, std::string_view name, json type) {
  json field = required_field(id, name, json::array({"null", std::move(type)}));
  field["default"] = nullptr;
  return field;
}

json record_type(std::string_view name, std::vector<json> fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

json list_type(int element_id, json items) {
  return {{"type", "array"}, {"items", std::move(items)}, {"element-id", element_id}};
}

json map_type(int key_id, const char* values) {
  return {{"type", "array"},
          {"logicalType", "map"},
          {"items", record_type(fmt::format("k{}_v{}", key_id, key_id + 1),
                                {required_field(key_id, "key", "int"), required_field(key_id + 1, "value", values)})}};
}

json avro_type_of(const Type& type, int field) {
  if (const int size = fixed_bytes_of(type); size > 0) {
    json fixed{{"type", "fixed"}, {"name", fmt::format("fixed_{}", field)}, {"size", size}};
    if (type.is_uuid) fixed["logicalType"] = "uuid";
    if (type.kind == Kind::kDecimal)
      fixed.update({{"logicalType", "decimal"}, {"precision", type.precision}, {"scale", type.scale}});
    return fixed;
  }
  switch (type.kind) {
    case Kind::kDate: return {{"type", "int"}, {"logicalType", "date"}};
    case Kind::kTime: return {{"type", "long"}, {"logicalType", "time-micros"}};
    case Kind::kTimestamp:
    case Kind::kInstant:
      return {{"type", "long"}, {"logicalType", "timestamp-micros"}, {"adjust-to-utc", type.kind == Kind::kInstant}};
    case Kind::kBinary: return "bytes";
    default: return name_of(type);
  }
}

// Readers go by the id. Avro's names have only ASCII letters, digits and underscores, and start with no digit.
std::string avro_name_of(const PartitionField& field) {
  const auto is_plain = [](char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); };
  const bool is_legal = !field.name.empty() && !is_digit(field.name[0]) && std::ranges::all_of(field.name, is_plain);
  return is_legal ? field.name : fmt::format("_field_{}", field.id);
}

}  // namespace

int fixed_bytes_of(const Type& type) {
  return type.kind == Kind::kDecimal ? decimal_bytes(type.precision) : type.length;
}

json manifest_schema(const PartitionSpec& spec, std::span<const Type> types) {
  std::vector<json> partition;
  for (size_t i = 0; i < types.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    partition.push_back(optional_field(field.id, avro_name_of(field), avro_type_of(types[i], field.id)));
  }
  const json file = record_type("r2", {
                                          required_field(134, "content", "int"),
                                          required_field(100, "file_path", "string"),
                                          required_field(101, "file_format", "string"),
                                          required_field(102, "partition", record_type("r102", std::move(partition))),
                                          required_field(103, "record_count", "long"),
                                          required_field(104, "file_size_in_bytes", "long"),
                                          optional_field(108, "column_sizes", map_type(117, "long")),
                                          optional_field(109, "value_counts", map_type(119, "long")),
                                          optional_field(110, "null_value_counts", map_type(121, "long")),
                                          optional_field(137, "nan_value_counts", map_type(138, "long")),
                                          optional_field(125, "lower_bounds", map_type(126, "bytes")),
                                          optional_field(128, "upper_bounds", map_type(129, "bytes")),
                                          optional_field(131, "key_metadata", "bytes"),
                                          optional_field(132, "split_offsets", list_type(133, "long")),
                                          optional_field(135, "equality_ids", list_type(136, "int")),
                                          optional_field(140, "sort_order_id", "int"),
                                          optional_field(143, "referenced_data_file", "string"),
                                      });
  return record_type("manifest_entry", {
                                           required_field(0, "status", "int"),
                                           optional_field(1, "snapshot_id", "long"),
                                           optional_field(3, "sequence_number", "long"),
                                           optional_field(4, "file_sequence_number", "long"),
                                           required_field(2, "data_file", file),
                                       });
}

json manifest_list_schema() {
  const json summary = record_type("r508", {
                                               required_field(509, "contains_null", "boolean"),
                                               optional_field(518, "contains_nan", "boolean"),
                                               optional_field(510, "lower_bound", "bytes"),
                                               optional_field(511, "upper_bound", "bytes"),
                                           });
  return record_type("manifest_file", {
                                          required_field(500, "manifest_path", "string"),
                                          required_field(501, "manifest_length", "long"),
                                          required_field(502, "partition_spec_id", "int"),
                                          required_field(517, "content", "int"),
                                          required_field(515, "sequence_number", "long"),
                                          required_field(516, "min_sequence_number", "long"),
                                          required_field(503, "added_snapshot_id", "long"),
                                          required_field(504, "added_files_count", "int"),
                                          required_field(505, "existing_files_count", "int"),
                                          required_field(506, "deleted_files_count", "int"),
                                          required_field(512, "added_rows_count", "long"),
                                          required_field(513, "existing_rows_count", "long"),
                                          required_field(514, "deleted_rows_count", "long"),
                                          optional_field(507, "partitions", list_type(508, summary)),
                                          optional_field(519, "key_metadata", "bytes"),
                                      });
}

}  // namespace ladle::iceberg
