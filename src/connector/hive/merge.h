#pragma once

#include <span>
#include <stop_token>

#include "connector/files.h"
#include "connector/hive/files.h"

namespace ladle {

/// Merges the finished `files` onto those in `folder`, by the layout's file columns `key`. If any old row gives way, it
/// adds the others to `files` and returns true: they are then to replace the folder's, and otherwise to join them.
/// Throws a data Error if a new row's key holds a NULL or repeats; without a folder it only checks that.
/// `deletions` are files like the new ones, whose rows only name old ones to leave out.
bool merge_hive_files(HiveFiles& files, std::span<const Location> deletions, const HiveLayout& layout,
                      const std::optional<Location>& folder, std::span<const size_t> key, const DirectorySpec& spec,
                      const std::stop_token& stop);

}  // namespace ladle
