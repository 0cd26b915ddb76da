#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/merge/key_contest.h"
#include "types/array.h"

/// The part of a merge that is the same for every target: which rows of which files have to go. docs/merge.md gives the
/// rules.
namespace ladle {

/// Some consecutive rows of a file.
struct KeyedRows {
  /// In MergeInput::key_columns.
  Batch keys;
  /// Their `file` is not set. If there are none, a row's place is its number.
  std::vector<RowPlace> places;
  /// If asked for: hashes of the whole rows.
  std::vector<uint64_t> digests;
};

using KeyHandler = std::function<void(const KeyedRows&)>;

struct MergeInput {
  /// For messages: the old files from the oldest on, then the new ones. The last `deletions` of those have the keys of
  /// old rows to delete, and are no part of the result.
  std::vector<std::string> files;
  size_t first_new = 0;
  size_t deletions = 0;

  Schema key_columns;
  /// Thread-safe.
  std::function<void(size_t file, bool with_digests, const std::stop_token&, const KeyHandler&)> scan;
  Repeats repeats = Repeats::kOnlyInOld;
  size_t memory = 0;
  size_t threads = 4;
};

struct MergeResult {
  int64_t new_rows = 0;
  /// Old rows that gave way to a new one, or were deleted.
  int64_t replaced = 0;
  /// Rows that gave way to a later one of the same input.
  int64_t repeated = 0;
  /// The old files that were written anew or dropped, and those that were not.
  int64_t files_changed = 0;
  int64_t files_kept = 0;
  /// Set by whoever publishes them.
  std::vector<std::string> files;
};

class Merge {
 public:
  /// Reads the keys. Throws a data Error if that of a new row holds a NULL, or if nothing tells which of two rows wins.
  Merge(MergeInput input, std::stop_token stop);

  /// -1 for an old file that there was no need to read.
  int64_t rows_in(size_t file) const { return rows_[file]; }
  int64_t losers_in(size_t file) const { return contest_->losers_in(file); }
  KeyContest::Losers losers(size_t file) const { return {*contest_, file}; }
  int64_t replaced() const { return contest_->replaced(); }

 private:
  std::optional<KeyContest::Tie> hold_contest(bool with_digests);
  void enter(size_t file, bool with_digests, const std::stop_token& stop);
  std::string key_text(const Batch& keys, int64_t row) const;
  std::string key_at(const RowPlace& place) const;
  bool is_in_place() const { return input_.repeats == Repeats::kOnlyInOld; }

  MergeInput input_;
  std::stop_token stop_;
  std::vector<int64_t> rows_;
  std::unique_ptr<KeyContest> contest_;
};

/// The rows that stay of the `count` from a file's row `first` on, counted from there. It moves `losers` past them.
std::vector<int64_t> surviving_rows(KeyContest::Losers& losers, int64_t first, int64_t count);

/// In a few sentences.
std::string describe(const MergeResult& result);

}  // namespace ladle
