#pragma once

#include <memory>

#include "cli/report.h"
#include "job/run.h"

namespace ladle::store {
class HeldJob;
}

namespace ladle::cli {

/// A tool's parsed command line, with the site's properties added.
struct Invocation {
  Arguments arguments;
  /// The saved job that this is a run of, if any.
  store::HeldJob* job = nullptr;
  /// Never null.
  std::shared_ptr<Report> report = std::make_shared<Report>();
};

}  // namespace ladle::cli
