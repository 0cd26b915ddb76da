#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connector/files.h"
#include "engine/sink.h"
#include "engine/staging/staged_directory.h"

/// A directory's files, one for each lane. Those that are not staged at once go to the scratch folder, under names of
/// the attempt's own, so whatever is not adopted goes with that folder.
namespace ladle {

struct PartDetails {
  /// Its format is the one that `stored` is for.
  DirectorySpec spec;
  Schema stored;
  int64_t first_number = 0;
  /// Unset if the files can be staged at once.
  Location scratch;
  bool takes_deletions = false;
  /// Those of `stored` that go into the names of folders instead. Each partition then has one file from each task.
  std::vector<size_t> partition_columns;
  AllowedLosses allowed_losses;
};

struct WrittenPart {
  enum Content : uint8_t { kRows, kDeletions, kLargeObjects };

  Content content = kRows;
  /// In the scratch folder, and in the target.
  std::string own_name;
  std::string name;
};

/// These stage a list of the WrittenParts in the scratch folder. The second is lent the directory of its own process.
std::unique_ptr<Writer> open_part_writer(const Packed& details, const TaskContext& context);
std::unique_ptr<Writer> open_lent_part_writer(const Packed& details, const TaskContext& context,
                                              StagedDirectory& staged);
/// Encodes as they would, and throws the bytes away.
std::unique_ptr<Writer> open_discarding_writer(const Packed& details, const TaskContext& context);

}  // namespace ladle
