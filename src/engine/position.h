#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"

namespace ladle {

/// Ids at or below the last value that had no row. Both ends belong to it.
struct Gap {
  Int128 first;
  Int128 last;

  bool operator==(const Gap&) const = default;
};

/// What is kept of rows that are too many for a digest each.
struct Tally {
  int64_t rows = 0;
  /// Empty unless they have a key of one integer.
  std::string greatest_key;

  bool operator==(const Tally&) const = default;
};

/// The values from `from` up to the last value may yet get more rows. The next run looks at them again.
struct Overlap {
  std::string from;
  /// What tells one row from another, and a digest of that for each row that has been delivered.
  std::vector<std::string> columns;
  std::vector<uint64_t> delivered;
  /// Set instead of `delivered` when there are too many rows.
  std::optional<Tally> tally;
  /// The rows that have no value are among them.
  bool has_undated = false;

  bool operator==(const Overlap&) const = default;
};

/// Once these transactions have ended, no row can arrive below `bound`.
struct Awaited {
  std::vector<std::string> transactions;
  std::string bound;

  bool operator==(const Awaited&) const = default;
};

/// How far an incremental import has come. Only a saved job keeps more than the last value.
struct Position {
  /// As --last-value takes it. Unset before the first import, and "null" until there has been a value.
  std::optional<std::string> last_value;
  /// The same with its zone, if that is not the same text.
  std::string exact;

  std::vector<Gap> gaps;
  std::optional<Overlap> overlap;
  std::optional<Awaited> awaited;
  /// The target that holds the rows up to here, if they were merged into one.
  std::string merged_into;
  /// For a sync: the position of each table that the rows come from, as text.
  std::map<std::string, std::string> shards;

  bool operator==(const Position&) const = default;
};

inline constexpr std::string_view kNoValue = "null";

/// The form in which a store keeps a position: JSON, which every later release must read.
std::string to_text(const Position& position);
/// Throws a data Error if the text is damaged.
Position position_from_text(const std::string& text);

}  // namespace ladle
