#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "connector/hive/spec.h"
#include "engine/sink.h"
#include "engine/source.h"

namespace ladle {

/// The rows that Hive would select from a table, or from those of its partitions that have the spec's values. They are
/// read from its files where that is possible, and otherwise through HiveServer2.
/// It has the columns that are demanded, or else all of the table's. `zone` is as for read_hive_file.
std::unique_ptr<Source> open_hive_source(HiveSpec spec, int readers, std::string zone, SourceFacts facts,
                                         const std::stop_token& stop);

std::unique_ptr<Reader> open_hive_reader(const Packed& details, const TaskContext& context);

}  // namespace ladle
