#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/directory/merge_format.h"
#include "connector/files.h"
#include "engine/staging/staged_directory.h"

/// Merges files by key, as docs/merge.md describes. Each function stages its result for the caller to publish.
namespace ladle {

struct NewerFiles {
  std::vector<Location> rows;
  /// Files like those, whose rows only name the old ones to delete.
  std::vector<Location> deletions;
};

/// Merges `newer`, files as the layout would write them, onto `spec.target`, which `staged` was opened to append to.
/// They may be moved. With no key and no files, it only gives the old files the columns that they lack.
MergeResult merge_in_place(const DirectorySpec& spec, const MergeLayout& layout, const NewerFiles& newer,
                           StagedDirectory& staged, const std::stop_token& stop);

/// Merges into a new directory, which gets one row for each key. Each list runs from its oldest file to its newest.
MergeResult merge_to_new_directory(const DirectorySpec& spec, const MergeLayout& layout,
                                   const std::vector<Location>& older, const std::vector<Location>& newer,
                                   StagedDirectory& staged, const std::stop_token& stop);

}  // namespace ladle
