#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "connector/delegation.h"
#include "connector/hive_spec.h"
#include "engine/endpoint.h"

namespace ladle {

/// The rows that Hive would select from a table, or from those of its partitions that have the spec's values. They are
/// read from its files where that is possible, and otherwise through HiveServer2.
///
/// `expected` is TableSink::expected, and the source has those columns; without it, all of the table's. `zone` is as
/// for read_hive_file.
std::unique_ptr<Source> make_hive_source(const HiveSpec& spec, const std::optional<Schema>& expected, int readers,
                                         const std::string& zone, const std::stop_token& stop);

std::unique_ptr<Source> make_hive_task_source(const Brief& brief, const TaskContext& context);

}  // namespace ladle
