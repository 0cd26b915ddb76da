#pragma once

#include <memory>
#include <vector>

#include "connector/hive/files.h"

namespace ladle {

struct HiveDetails {
  /// These six are what a HiveLayout is made from.
  bool hcatalog = false;
  NamedValues partition;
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

/// Hive takes all that is in the folder, but for what is hidden like this one within it.
inline constexpr std::string_view kDeletionsFolder = "_deletions";

struct HiveStaged {
  std::vector<HiveFile> rows;
  std::vector<HiveFile> deletions;
};

/// It stages a HiveStaged.
std::unique_ptr<Writer> open_hive_writer(const Packed& details, const TaskContext& context);

}  // namespace ladle
