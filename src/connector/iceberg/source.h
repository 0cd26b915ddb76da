#pragma once

#include <memory>
#include <stop_token>

#include "connector/iceberg/sink.h"

namespace ladle::iceberg {

/// The rows of the table's current snapshot, without those that delete files have removed. Of the `target`, only the
/// catalog, the name and the properties count. Throws a usage Error if there is no such table.
std::unique_ptr<Source> open_source(const Target& target, const ReadRequest& request, const std::stop_token& stop);

std::unique_ptr<Reader> open_reader(const Packed& details, const TaskContext& context);

}  // namespace ladle::iceberg
