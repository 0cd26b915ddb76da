#pragma once

#include <string>
#include <string_view>

#include "runner/yarn/runner.h"

namespace ladle::yarn {

/// What the file is called in a task's working directory, and the properties in it that lead to the run's folder.
inline constexpr std::string_view kConfigurationLink = "ladle-job.xml";
inline constexpr std::string_view kFolderProperty = "ladle.task.folder";
inline constexpr std::string_view kUserProperty = "ladle.task.user";

/// Hadoop's XML for the job whose run folder has the URI `folder`. Later entries win over earlier ones.
std::string job_configuration(const YarnOptions& options, const std::string& folder);

}  // namespace ladle::yarn
