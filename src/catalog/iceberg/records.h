#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "core/bytes.h"
#include "storage/file_system.h"

/// The nested Avro records that manifests are made of.
///
/// A record is a JSON object keyed by field id, as in {"103": 7}, because names differ between writers and versions.
/// Bytes are strings, and a field that is absent is NULL.
namespace ladle::iceberg {

/// Throws a data Error that names the file if it is corrupt, or if `handler` throws one of json's exceptions.
void read_records(InputFile& file, const std::function<void(const nlohmann::json&)>& handler);

/// `schema` must have no reference to a named type, and no union but ["null", T].
void put_record(const nlohmann::json& schema, const nlohmann::json& record, ByteBuffer& to);

}  // namespace ladle::iceberg
