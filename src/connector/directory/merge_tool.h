#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/directory/merge.h"

namespace ladle {

struct MergeSpec {
  /// Each is a file, a directory or a glob.
  Location newer;
  Location older;
  /// Its format is that of the older files. Of the options given here, those count that the files do not show.
  DirectorySpec result;
  /// Set to compress otherwise than the older files are.
  std::optional<Codec> codec;
  /// For text and Sqoop's SequenceFiles, which declare none.
  std::optional<Schema> columns;
  std::vector<std::string> key;
  AllowedLosses allowed_losses;
};

/// Publishes a new directory with the newest row of each key, or nothing. The inputs are left as they are.
MergeResult run_merge(const MergeSpec& spec, const std::stop_token& stop);

}  // namespace ladle
