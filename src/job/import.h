#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "job/spec.h"

namespace ladle {

/// Imports one table or query, or throws and leaves the target as it was. `progress` may be null.
TransferResult run_import(const JobSpec& spec, const std::stop_token& stop, Progress* progress);

/// The columns that the job would offer its sink. This reads no rows.
Schema imported_columns(const JobSpec& spec, const std::stop_token& stop);

/// The sink for a job's target or, in a survey, one that writes nothing. `receipt` is as in Delivery.
std::unique_ptr<Sink> open_sink(const JobSpec& spec, const Selection& rows, const std::stop_token& stop,
                                decltype(Delivery::receipt) receipt = {});

}  // namespace ladle
