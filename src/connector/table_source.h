#pragma once

#include <memory>
#include <vector>

#include "connector/delegation.h"
#include "connector/selection.h"
#include "engine/endpoint.h"

namespace ladle {

/// The rows of a table or query. The `connections` share one snapshot that covers the selection, and outlive the
/// source.
std::unique_ptr<Source> make_table_source(Selection selection, std::vector<db::Connection*> connections);

std::unique_ptr<Source> make_table_task_source(const Brief& brief, const TaskContext& context);

}  // namespace ladle
