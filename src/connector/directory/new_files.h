#pragma once

#include <string>
#include <vector>

#include "engine/position.h"
#include "storage/file_system.h"

namespace ladle {

struct NewFiles {
  std::vector<Location> files;
  /// Its last value is the latest time at which a file was modified.
  Position next;
};

/// The data files that no run has read. Beside the time, a position remembers each file, because one that is moved into
/// the directory keeps a time that may lie before the last run.
NewFiles find_new_files(const Location& dataset, const Position& from);

}  // namespace ladle
