#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/directory_sink.h"
#include "connector/merge_format.h"

/// Merges files by key, as docs/merge.md describes. Each function stages its result for the caller to publish.
namespace ladle {

struct MergeResult {
  int64_t new_rows = 0;
  /// Old rows that gave way to a new one.
  int64_t replaced = 0;
  /// Rows that gave way to a later one of the same input.
  int64_t repeated = 0;
  /// The old files that were written anew or dropped, and those that were not.
  int64_t files_changed = 0;
  int64_t files_kept = 0;
  /// Set by whoever publishes them.
  std::vector<std::string> files;
};

/// The columns that `names` stand for. Throws a usage Error for one that is unknown, repeated or of large objects.
std::vector<size_t> find_key(const Schema& schema, std::span<const std::string> names);

/// Merges `newer`, files as the layout would write them, onto `spec.target`, which `staged` was opened to append to.
/// They may be moved. With no key and no files, it only gives the old files the columns that they lack.
MergeResult merge_in_place(const DirectorySpec& spec, const MergeLayout& layout, const std::vector<Location>& newer,
                           StagedDirectory& staged, const std::stop_token& stop);

/// Merges into a new directory, which gets one row for each key. Each list runs from its oldest file to its newest.
MergeResult merge_to_new_directory(const DirectorySpec& spec, const MergeLayout& layout,
                                   const std::vector<Location>& older, const std::vector<Location>& newer,
                                   StagedDirectory& staged, const std::stop_token& stop);

/// In a few sentences.
std::string describe(const MergeResult& result);

}  // namespace ladle
