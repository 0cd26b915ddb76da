#pragma once

#include <span>
#include <vector>

#include "connector/hive/spec.h"
#include "storage/file_system.h"
#include "types/array.h"
#include "types/loss.h"

namespace ladle {

/// The table's columns with the numbers `fields`, in the kinds of their types.
Schema hive_schema(const hive::Table& table, std::span<const size_t> fields);

/// Reads one file of a table that is not opaque, as Hive would. Each batch has the columns that `hive_schema` gives.
/// A timestamp that was stored as an instant is shown in the zone that the file names, or else in `zone`.
void read_hive_file(const Location& file, const hive::Table& table, std::span<const size_t> fields,
                    const std::string& zone, LossLog& losses, const BatchHandler& handler);

}  // namespace ladle
