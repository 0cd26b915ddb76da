#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connector/hbase/sink.h"
#include "connector/outbox.h"
#include "connector/row_keys.h"
#include "engine/sink.h"

namespace ladle::hbase {

/// All of a run's rows, checked and ready to be sent.
class Staging {
 public:
  /// `spec` and `keys` must outlive it. `stored` comes from text_columns.
  Staging(const Spec& spec, Schema stored, RowKeys& keys);

  /// It must not outlive this.
  std::unique_ptr<LaneWriter> open_writer(int task);

  /// Each block is a CellSet. That of `nulls` names the cells to delete.
  const Outbox& values() const { return values_; }
  const Outbox& nulls() const { return nulls_; }

  struct LastRows {
    ByteBuffer values;
    ByteBuffer nulls;
  };
  /// Two such CellSets, for the last row of each key in one block of `values`.
  LastRows last_rows(uint64_t block) const;

  /// The rows that had no value besides their key, and so got the key's columns as cells.
  int64_t bare_rows() const { return bare_rows_; }

 private:
  class Writer;

  const Spec& spec_;
  Schema stored_;
  int64_t largest_cell_;
  RowKeys& keys_;
  /// FAMILY:QUALIFIER of every column, and the columns that make cells.
  std::vector<std::string> names_;
  std::vector<size_t> cell_columns_;
  Outbox values_;
  Outbox nulls_;
  std::atomic<int64_t> bare_rows_ = 0;
};

}  // namespace ladle::hbase
