#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "catalog/iceberg/table.h"

/// The Avro schemas of format version 2.
namespace ladle::iceberg {

/// `types` are those of the spec's fields.
nlohmann::json manifest_schema(const PartitionSpec& spec, std::span<const Type> types);
nlohmann::json manifest_list_schema();

/// The bytes that Avro gives each value of a uuid, fixed or decimal.
int fixed_bytes_of(const Type& type);

}  // namespace ladle::iceberg
