#pragma once

#include "capture/window.h"
#include "engine/source.h"

namespace ladle::capture {

/// The columns of connector/upkeep.h's events.
const Schema& event_columns();

/// What a copy of the table would tell of it.
struct TableFacts {
  Schema schema;
  SourceFacts facts;
  /// For each column.
  std::vector<db::ChangeLog::ChooseFetch> fetches;
};

/// One table's changes as a source for one lane. A history's batches also have the event columns, at their end.
class ChangeRows final : public Source {
 public:
  struct Part {
    /// The rows are Changes::old_keys, with NULL in all other columns. Otherwise they are the deletions and new rows.
    bool is_of_old_keys = false;
    /// What the first of those keys is called in a Hole, and the first event in its sequence.
    size_t first_old_row = 0;
    int64_t first_sequence = 0;
  };

  /// All must outlive it, and the changes have been settled.
  ChangeRows(const TableFacts& table, const Rules& rules, const Window& window, const Changes& changes, Part part)
      : table_(table), rules_(rules), window_(window), changes_(changes), part_(part) {}

  SourceFacts facts() override { return table_.facts; }
  Schema schema() override { return table_.schema; }
  ReadPlan plan(std::span<const Wish> wishes) override;
  std::vector<Share> divide(int /*tasks*/) override { return {{.splits = numbered_splits(1)}}; }

 private:
  class Decoding;

  const TableFacts& table_;
  const Rules& rules_;
  const Window& window_;
  const Changes& changes_;
  Part part_;
  std::vector<db::Fetch> fetches_;
};

}  // namespace ladle::capture
