#pragma once

#include <cstdint>
#include <vector>

#include "catalog/iceberg/files.h"

namespace ladle::iceberg {

/// The old snapshots that a table which gets many commits is to lose with its next. docs/log.md gives the rules.
class Expiry {
 public:
  explicit Expiry(const Table& table);

  std::vector<int64_t> snapshots() const;
  /// Once that commit is made: deletes the files that only they needed.
  void remove_files(const Warehouse& warehouse) const;

 private:
  /// From the oldest on, and then the first that stays. Empty if none goes.
  std::vector<Snapshot> line_;
};

}  // namespace ladle::iceberg
