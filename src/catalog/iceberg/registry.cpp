#include "catalog/iceberg/registry.h"

#include "core/error.h"

namespace ladle::iceberg {
namespace {

std::string hive_type_name(const std::optional<Type>& type) {
  if (!type || type->is_uuid || type->kind == Kind::kTime) return "string";
  if (type->length > 0) return "binary";
  if (type->kind == Kind::kInt64) return "bigint";
  return type->kind == Kind::kInstant ? "timestamp" : replace_all(name_of(*type), " ", "");
}

}  // namespace

hive::Name flat_name(const TableName& name) {
  if (name.levels.size() != 1)
    fail(ErrorKind::kUsage, "This catalog has no namespaces within others, as {} needs.", name.shown());
  return {.database = lower(name.levels.front()), .table = lower(name.table)};
}

std::string file_in(const Properties& parameters, const TableName& name) {
  const auto file = parameters.get(kMetadataLocation);
  if (!file || lower(parameters.get("table_type").value_or("")) != "iceberg")
    fail(ErrorKind::kUsage, "The catalog has a table {}, which is not Iceberg's.", name.shown());
  return *file;
}

void point_at(Properties& parameters, const std::optional<std::string>& old, const std::string& file) {
  parameters.set("table_type", "ICEBERG");
  parameters.set(kMetadataLocation, file);
  if (old) parameters.set("previous_metadata_location", *old);
}

std::vector<hive::Field> hive_columns(const Table& table) {
  std::vector<hive::Field> columns;
  columns.reserve(table.fields.size());
  for (const Field& field : table.fields)
    columns.push_back({.name = lower(field.name), .type = hive_type_name(field.type)});
  return columns;
}

}  // namespace ladle::iceberg
