#pragma once

#include <memory>

#include "cli/arguments.h"
#include "cli/report.h"

namespace ladle::store {
class HeldJob;
}

namespace ladle::cli {

/// A tool's parsed command line, with the site's properties added.
struct Invocation {
  Arguments arguments;
  /// The program was started as sqoop, and has Sqoop's defaults and output.
  bool as_sqoop = false;
  /// The saved job that this is a run of, if any.
  store::HeldJob* job = nullptr;
  /// Never null.
  std::shared_ptr<Report> report = std::make_shared<Report>();
};

}  // namespace ladle::cli
