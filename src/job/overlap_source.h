#pragma once

#include <memory>
#include <vector>

#include "connector/delegation.h"
#include "engine/endpoint.h"
#include "job/increment.h"

namespace ladle {

/// The fresh rows of `increment`, and those of the old overlap that were not delivered before. Planning fills in the
/// overlap of `increment.next`. The arguments outlive the source, and the connections share one snapshot.
std::unique_ptr<Source> make_overlap_source(const CheckedRows& rows, const IncrementalSpec& spec, Increment& increment,
                                            const AllowedLosses& allowed, std::vector<db::Connection*> connections);

std::unique_ptr<Source> make_overlap_task_source(const Brief& brief, const TaskContext& context);

}  // namespace ladle
