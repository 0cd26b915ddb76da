#pragma once

#include "cli/invocation.h"

namespace ladle::cli {

void log_no_new_rows();

/// Says where the next import goes on: Sqoop's hint, or that the job has saved it.
void log_next_position(const Invocation& invocation, const Position& next);

}  // namespace ladle::cli
