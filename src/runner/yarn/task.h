#pragma once

#include <stop_token>
#include <string_view>

#include "engine/task.h"

namespace ladle::yarn {

/// The command that a container runs, after the program's name.
inline constexpr std::string_view kTaskCommand = "yarn-task";

/// The whole of one attempt at a task, in a container that StreamingJob asked for. It throws for YARN to try again, or
/// to learn that the job has failed.
/// `ends_of` is given YarnOptions::job.
void run_task(const std::function<TaskEnds(const std::string& job)>& ends_of, const std::stop_token& stop);

}  // namespace ladle::yarn
