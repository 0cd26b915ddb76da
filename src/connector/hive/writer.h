#pragma once

#include <memory>
#include <vector>

#include "connector/hive/files.h"

namespace ladle {

/// What a task needs to write its files.
struct HiveDetails {
  /// These five are what a HiveLayout is made from.
  HiveLayout::Wanted wanted;
  hive::Table table;
  Schema offered;
  FormatOptions asked;
  bool by_query = false;

  bool validate = false;
  /// All attempts write there. Unset in a rehearsal, which writes nothing.
  Location folder;
  /// For the job's own process, whose files need no other names.
  std::string basename;
};

/// Lies within the folder of the new files. Hive loads all of that folder, but passes over a hidden name like this.
inline constexpr std::string_view kDeletionsFolder = "_deletions";

struct HiveStaged {
  std::vector<HiveFile> rows;
  std::vector<HiveFile> deletions;
};

/// It stages a HiveStaged.
std::unique_ptr<Writer> open_hive_writer(const Packed& details, const TaskContext& context);

}  // namespace ladle
