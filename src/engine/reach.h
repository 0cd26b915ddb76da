#pragma once

#include <string_view>

#include "core/error.h"
#include "storage/file_system.h"

/// What tasks on other machines cannot get at.
namespace ladle {

/// Throws a usage Error that ends in the way to run the job all the same.
[[noreturn]] inline void refuse_remote_tasks(std::string_view why) {
  fail(ErrorKind::kUsage, "{}. To run this job on this machine, add --runner local.", why);
}

inline void require_reach(const Location& location) {
  if (location.files->is_local())
    refuse_remote_tasks(fmt::format("The cluster's nodes cannot reach '{}', which is a local path", location.path));
}

}  // namespace ladle
