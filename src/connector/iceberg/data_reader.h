#pragma once

#include <map>
#include <memory>
#include <span>
#include <stop_token>

#include "catalog/iceberg/manifest.h"
#include "format/format.h"

namespace ladle::iceberg {

/// Reads the primitive `fields` of a Parquet file by their ids, in their types of today. A field that the file lacks
/// has its value in `constants`, or else NULL. `name_mapping` is for a file that declares no ids.
std::unique_ptr<FileReader> open_by_id(InputFile& file, std::span<const Field> fields,
                                       const std::map<std::string, int>& name_mapping = {},
                                       const std::map<int, Value>& constants = {});

/// Reads all rows of one of a table's files, whether deleted or not. Throws unless every value arrives unchanged.
void read_rows(const Table& table, const Warehouse& warehouse, const DataFile& file, std::span<const Field> fields,
               const std::stop_token& stop, const BatchHandler& handler);

}  // namespace ladle::iceberg
