#pragma once

#include <memory>
#include <vector>

#include "catalog/iceberg/types.h"
#include "engine/packed_rows.h"
#include "engine/sink.h"
#include "engine/spool.h"

namespace ladle::iceberg {

/// The keys of the rows that a commit is to delete. They are kept, since it may have to be planned again.
class DeletedKeys {
 public:
  explicit DeletedKeys(Schema columns) : columns_(std::move(columns)), ranges_(columns_.size()) {}

  /// For batches that have the key at these places. Only one may be open at a time, and it must not outlive this.
  std::unique_ptr<LaneWriter> open_writer(std::vector<size_t> places);

  bool empty() const { return spool_.buckets().empty(); }
  /// For each column.
  const std::vector<Range>& ranges() const { return ranges_; }
  void read(const BatchHandler& handler) const;

 private:
  class Lane;

  Schema columns_;
  PackedRows packed_{columns_};
  std::vector<Range> ranges_;
  Spool spool_{size_t{16} << 20};
};

}  // namespace ladle::iceberg
