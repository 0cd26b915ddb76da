#pragma once

#include <atomic>
#include <span>
#include <stop_token>
#include <vector>

#include "connector/hive/files.h"

namespace ladle {

/// For --validate: checks that Hive would find in the new files the values that were meant for them. Thread-safe.
class HiveValidation {
 public:
  /// `layout` must outlive it.
  explicit HiveValidation(const HiveLayout& layout);

  /// The layout's encoder for an offered column, made to remember the values that it is given.
  Converter encoder(size_t column);
  /// Once they are closed. Throws a data Error if a file's row count or a column's checksum differs.
  void check(std::span<const HiveFile> files, const std::stop_token& stop) const;

 private:
  struct Expected {
    std::atomic<uint64_t> checksum = 0;
    /// Its values do not come back as they were, which the user or the column's type allows.
    std::atomic<bool> changed = false;
  };

  const HiveLayout& layout_;
  std::vector<Expected> expected_;  // For each offered column.
};

}  // namespace ladle
