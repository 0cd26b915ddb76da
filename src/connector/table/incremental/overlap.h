#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connector/table/reader.h"
#include "engine/position.h"

namespace ladle {

/// What an increment has to do besides reading its fresh rows, in the same snapshot as them.
struct OverlapWork {
  /// The old overlap's rows, and those of them that have been delivered.
  std::optional<Selection> reread;
  Overlap old;
  /// The new overlap's rows.
  std::optional<Selection> remembered;
  /// The next run looks for these ids, so a row that has one only in a later snapshot than the plan's must wait for it.
  std::vector<Gap> gaps;
  /// An append takes each row once, where lastmodified takes each version of it.
  bool takes_versions = false;
  /// As in Planning.
  bool merges = false;
  AllowedLosses allowed;
  std::string last_value;
};

/// It stands for the rows of the old overlap that were not delivered before.
Split overlap_split();

/// `fresh` reads the `rows` on the `connections`. If there are rows to remember, closing gives them as an Overlap.
std::unique_ptr<Reader> with_overlap(std::unique_ptr<RowReader> fresh, const PlannedRows& rows, OverlapWork work,
                                     std::span<db::Connection*> connections);

}  // namespace ladle
