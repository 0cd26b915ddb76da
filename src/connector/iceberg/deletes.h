#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <unordered_set>
#include <vector>

#include "catalog/iceberg/manifest.h"
#include "engine/merge/row_bytes.h"

namespace ladle::iceberg {

/// The columns of a file of position deletes.
const std::vector<Field>& position_fields();
/// The only data file that these deletes are about, if they say so.
std::optional<std::string> only_file_of(const DataFile& deletes);

/// The rows of one data file that delete files have removed. For one thread.
class DeletedRows {
 public:
  /// Reads those of the table's `deletes` that apply to `data`. Throws a usage Error if their rows need more than
  /// `memory`. The data file is to be read with `fields`, to which this adds any that the deletes compare.
  DeletedRows(const Table& table, const Warehouse& warehouse, const Entry& data, std::span<const Entry> deletes,
              std::vector<Field>& fields, size_t memory, const std::stop_token& stop);

  /// Starts on the batch whose first row is the file's row `first`.
  void look_at(const Batch& batch, int64_t first);
  bool contains(int64_t row);
  /// By the file's row, whether it is deleted by its position. Empty if none is.
  const std::vector<bool>& positions() const { return positions_; }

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
