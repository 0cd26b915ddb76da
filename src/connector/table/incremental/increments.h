#pragma once

#include <chrono>
#include <memory>
#include <stop_token>

#include "connector/table/incremental/checked_rows.h"
#include "connector/table/incremental/increment.h"
#include "connector/table/incremental/overlap.h"

namespace ladle {

/// One run of an incremental source, as docs/incremental.md describes it.
class Increments {
 public:
  /// Throws a usage Error for a check column that will not do. Comes before the connection's snapshot.
  Increments(db::Connection& connection, const TableSpec& rows, IncrementalSpec spec, bool parallel);

  /// Of all the rows.
  const Selection& selection() const { return rows_.selection(); }

  struct Circumstances {
    const Demand& demand;
    /// The whole position will be kept, and not just its last value.
    bool remembers;
    AllowedLosses allowed_losses;
    /// That of the database session.
    std::string zone;
    int readers;
    std::stop_token stop;
  };
  /// Comes before the snapshot. Returns as many readers as the rows are worth.
  int look(const Circumstances& circumstances);
  /// In the snapshot. Returns the rows that no run has delivered.
  Selection plan();

  /// The rest come after that.
  bool is_idle() const {
    return increment_.fresh.empty() && increment_.reread.empty() && increment_.remembered.empty();
  }
  OverlapWork overlap_work() const;
  void remember(Overlap found);
  Advance advance() const;

 private:
  void start_over_if_lost(const Demand& demand);

  IncrementalSpec spec_;
  CheckedRows rows_;
  bool is_by_time_;
  AllowedLosses allowed_losses_;
  std::string merged_into_;
  /// These three last from `look` to `plan`.
  std::unique_ptr<db::Fence> fence_;
  std::optional<Planning> planning_;
  std::unique_ptr<IncrementPlanner> planner_;
  Increment increment_;
};

}  // namespace ladle
