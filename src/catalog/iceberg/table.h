#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/iceberg/transform.h"
#include "core/properties.h"

/// A table's metadata, as a catalog gives it.
namespace ladle::iceberg {

struct TableName {
  /// The levels of its namespace; at least one.
  std::vector<std::string> levels;
  std::string table;

  std::string shown() const { return join(levels, ".") + "." + table; }
};

struct Field {
  int id = 0;
  std::string name;
  bool required = false;
  /// Unset for a struct, list or map.
  std::optional<Type> type;
  /// In a list of changes: the table is to lose it.
  bool is_dropped = false;

  /// For a field that is known to have a type.
  Type primitive() const { return type.value_or(Type{}); }
};

struct PartitionField {
  int source = 0;
  int id = 0;
  std::string name;
  /// Unset if it is none that we know.
  std::optional<Transform> transform;

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int id = 0;
  std::vector<PartitionField> fields;

  bool operator==(const PartitionSpec&) const = default;
};

struct Snapshot {
  int64_t id = 0;
  std::string manifest_list;
  Properties summary;
};

struct Table {
  /// Throws a usage Error for a table that we cannot read, and json's exceptions for damaged metadata.
  Table(TableName table_name, nlohmann::json metadata);

  void require_writable() const;

  /// The snapshot of the main branch, or null.
  const Snapshot* current() const { return main ? find_snapshot(*main) : nullptr; }
  const Snapshot* find_snapshot(int64_t id) const;
  const PartitionSpec& spec(int id) const;
  /// The latest type of a primitive field, even one that was dropped or is in a struct. Throws if there is none.
  const Type& type_of(int field) const;
  /// Throws a usage Error if it has a transform that we do not know.
  std::vector<Type> partition_types(const PartitionSpec& of) const;

  TableName name;
  /// As the catalog gave it.
  std::shared_ptr<const nlohmann::json> document;
  /// The catalog has only reserved it, and a commit must create it.
  bool is_staged = false;
  /// What the catalog says about reaching its files, such as s3.endpoint.
  Properties storage;

  std::string uuid;
  /// With no trailing slash.
  std::string location;
  Properties properties;

  int schema_id = 0;
  int last_column_id = 0;
  /// The columns of the current schema.
  std::vector<Field> fields;
  /// The id that each name had in the latest schema with that name.
  std::map<std::string, int> former_ids;
  /// The ids of the columns in files that declare none.
  std::map<std::string, int> name_mapping;
  std::map<int, Type> types;

  std::vector<PartitionSpec> specs;
  int default_spec = 0;

  std::vector<Snapshot> snapshots;
  std::optional<int64_t> main;
  int64_t last_sequence_number = 0;
  int64_t last_updated = 0;
};

/// A new schema of these primitive fields.
nlohmann::json schema_of(std::span<const Field> fields);
/// The table's current schema or, if fields have `changed`, the next. Those with new ids go to its end.
nlohmann::json schema_of(const Table& table, std::span<const Field> changed);
nlohmann::json json_of(const PartitionSpec& spec);
/// The string members of an object, which may be null.
Properties properties_in(const nlohmann::json& object);
/// The member of that name, or null.
const nlohmann::json& member(const nlohmann::json& object, const char* name);
/// Throws json's exception if it is no JSON, or is nested deeper than any of Iceberg's.
nlohmann::json parse_json(std::string_view text);

}  // namespace ladle::iceberg
