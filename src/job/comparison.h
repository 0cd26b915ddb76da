#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/transfer.h"

namespace ladle {

struct ComparedSide {
  /// It has begun, under ReadRequest::rereads.
  Source& source;
  TransferOptions options;
  /// It holds files, whose decimals are all numbers.
  bool is_stored = false;
  /// What takes the place of Hive's delimiters in this side's strings, as it did in the other's. Unset to keep them.
  std::optional<std::string> hive_replacement;
};

struct RowDifference {
  /// Such as "id=7".
  std::string key;
  /// How many rows with that key each side has that the other lacks.
  std::array<int64_t, 2> rows{};
  /// If there is one on each side, the columns in which they differ.
  std::vector<std::string> columns;
};

struct Comparison {
  bool equal = false;
  std::array<int64_t, 2> rows{};
  /// Those whose checksums differ.
  std::vector<std::string> columns;
  /// A few of the rows that differ.
  std::vector<RowDifference> examples;
};

/// Compares two sets of rows in any order and in bounded memory. Both sides have the `columns`, in that order, but
/// may hold them in other kinds. They are read a second time only if they differ. Without a `key`, whole rows are
/// shown. `progress` follows the first side.
Comparison compare(const std::array<ComparedSide, 2>& sides, const Schema& columns, const std::vector<size_t>& key,
                   const std::stop_token& stop, Progress* progress);

}  // namespace ladle
