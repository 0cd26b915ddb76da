#pragma once

#include "option/arguments.h"

namespace ladle::cli {

/// Throws a usage Error if the report, the metrics, the rejects or a target that is deleted would take the place of
/// something that the command reads. It comes before any of them is written.
void refuse_outputs_over_inputs(const Arguments& arguments);

}  // namespace ladle::cli
