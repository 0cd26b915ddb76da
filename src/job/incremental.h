#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "job/position.h"
#include "job/spec.h"

namespace ladle {

enum class IncrementalMode : uint8_t { kAppend, kLastModified };

struct IncrementalSpec {
  IncrementalMode mode = IncrementalMode::kAppend;
  std::string check_column;
  Position from;
  /// The longest wait for open transactions.
  std::chrono::seconds wait{5};
  /// How far back a saved job looks again for rows whose time was taken where no fence could see it.
  std::chrono::seconds overlap{300};
};

/// Where a saved job keeps its position, so that it moves if and only if the data is published.
class Ledger {
 public:
  virtual ~Ledger() = default;
  virtual Position position() = 0;
  /// Records that `next` holds once `address` has a receipt for the token that this returns. See receipts.h.
  virtual std::string promise(const Position& next, const std::string& address) = 0;
  /// All rows up to `next` have been published.
  virtual void confirm(const Position& next) = 0;
};

struct IncrementalResult {
  /// Unset if an append found no new rows, and wrote nothing.
  std::optional<TransferResult> transfer;
  Position next;
};

/// Imports the rows after `incremental.from`, as docs/incremental.md describes. `ledger` and `progress` may be null.
IncrementalResult run_incremental(const JobSpec& spec, const IncrementalSpec& incremental, Ledger* ledger,
                                  const std::stop_token& stop, Progress* progress);

}  // namespace ladle
