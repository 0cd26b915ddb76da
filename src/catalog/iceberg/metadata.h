#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "catalog/iceberg/table.h"

/// What a REST service does to a table's metadata, for the catalogs that keep only the name of its file.
namespace ladle::iceberg {

/// Of a table without snapshots.
nlohmann::json new_metadata(std::span<const Field> fields, const PartitionSpec& spec, const std::string& location,
                            const Properties& properties);

/// Whether it meets the requirements of a request to commit. `metadata` is null for a table that does not exist.
bool meets(const nlohmann::json& metadata, const nlohmann::json& requirements);
/// Knows the updates that prepare_snapshot makes. `file` is where `metadata` was read from, if it is not null.
nlohmann::json updated(nlohmann::json metadata, const nlohmann::json& updates, const std::string& file);

}  // namespace ladle::iceberg
