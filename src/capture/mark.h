#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "db/change_log.h"
#include "engine/position.h"

namespace ladle::capture {

/// How far a target has followed its source's log. It commits with the rows.
struct Mark {
  struct Shard {
    std::string position;
    /// As it was then.
    db::Layout layout;
  };

  /// By their labels.
  std::map<std::string, Shard> shards;
  /// A phrase for why the table has to be copied, whatever the rest says; empty if it need not be.
  std::string doubt;
  /// A digest of the settings that its rows were written under.
  uint64_t settings = 0;
  /// How many the target has and, for a history, the number of its last event.
  int64_t rows = 0;
  int64_t sequence = 0;
};

/// Every later release must read it.
Position to_position(const Mark& mark);
/// Nothing if it is not one of the mode log. Throws a data Error if it is damaged.
std::optional<Mark> mark_in(const Position& position);

/// What a table's new layout means for the rows that were copied under its old one.
struct Drift {
  /// As Mark::doubt.
  std::string doubt;
  /// It has gained columns at its end, and no more, so the log's rows from before that can still be read.
  bool has_grown = false;

  bool is_none() const { return doubt.empty() && !has_grown; }
};

Drift drift_between(const db::Layout& old, const db::Layout& now);

}  // namespace ladle::capture
