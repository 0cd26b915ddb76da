#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "types/convert.h"

namespace ladle {

/// Sums of hashes, which do not depend on the order of the rows.
struct Checksums {
  int64_t rows = 0;
  std::vector<uint64_t> columns;

  void operator+=(const Checksums& other);
};

/// Hashes values by what they mean, so that two forms of the same rows can be compared. For one thread.
class RowHasher {
 public:
  /// Batches have the `given` columns, and are compared as the `common` ones. A value that has no exact counterpart
  /// there equals no value that has. `key` may be empty.
  RowHasher(const Schema& given, const Schema& common, std::vector<size_t> key, const Zone& zone);

  /// Adds a batch to the checksums. The accessors then describe it.
  void add(const Batch& batch);

  /// Each value's hash depends on its row's key, so that values which change rows are noticed.
  uint64_t value(size_t column, int64_t row) const { return values_[column][row]; }
  uint64_t row(int64_t row) const { return rows_[row]; }
  /// Without a key, that of the whole row.
  uint64_t key(int64_t row) const { return key_.empty() ? rows_[row] : keys_[row]; }

  const Checksums& checksums() const { return checksums_; }

 private:
  void hash_column(size_t column, const Batch& batch);

  Schema common_;
  std::vector<size_t> key_;
  std::vector<Converter> converters_;
  std::vector<std::vector<uint64_t>> values_;
  std::vector<uint64_t> keys_;
  std::vector<uint64_t> rows_;
  Checksums checksums_;
};

}  // namespace ladle
