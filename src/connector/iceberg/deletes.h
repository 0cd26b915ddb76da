#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <unordered_set>
#include <vector>

#include "catalog/iceberg/manifest.h"
#include "engine/merge/row_bytes.h"

namespace ladle::iceberg {

/// The rows of one data file that other writers' delete files have removed. For one thread.
class DeletedRows {
 public:
  /// Reads those of the table's `deletes` that apply to `data`. Throws a usage Error if their rows need more than
  /// `memory`. The data file is to be read with `fields`, to which this adds any that the deletes compare.
  DeletedRows(const Table& table, const Warehouse& warehouse, const Entry& data, std::span<const Entry> deletes,
              std::vector<Field>& fields, size_t memory, const std::stop_token& stop);

  /// Starts on the batch whose first row is the file's row `first`.
  void look_at(const Batch& batch, int64_t first);
  bool contains(int64_t row);

 private:
  struct Equality {
    std::vector<int> ids;
    std::vector<size_t> columns;
    RowBytes bytes;
    std::unordered_set<std::string> rows;
    Batch batch;
  };

  Equality& equality_on(const Table& table, const std::vector<int>& ids, std::vector<Field>& fields);

  std::vector<bool> positions_;
  std::vector<Equality> equalities_;
  int64_t first_ = 0;
};

}  // namespace ladle::iceberg
