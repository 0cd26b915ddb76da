#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connector/outbox.h"
#include "connector/row_keys.h"
#include "engine/sink.h"

namespace ladle::hbase {

/// How rows become keys and cells.
struct Layout {
  /// From text_columns.
  Schema stored;
  std::string family;
  std::string zone;
  int64_t largest_cell = 0;

  /// As in Spec.
  bool add_row_key = false;
  bool delete_nulls = true;
  bool raw_binary = false;
  bool plain_decimals = true;
};

/// All of a run's rows, checked and ready to be sent.
class Staging {
 public:
  /// `keys` must outlive it.
  Staging(Layout layout, RowKeys& keys) : layout_(std::move(layout)), keys_(keys) {}

  /// It must not outlive this.
  std::unique_ptr<LaneWriter> open_writer(int task);

  /// Each block is a CellSet. That of `nulls` names the cells to delete.
  const Outbox& values() const { return values_; }
  const Outbox& nulls() const { return nulls_; }
  /// The rows that had no value besides their key, and so got the key's columns as cells.
  int64_t bare_rows() const { return bare_rows_; }

 private:
  class Writer;

  Layout layout_;
  RowKeys& keys_;
  Outbox values_;
  Outbox nulls_;
  std::atomic<int64_t> bare_rows_ = 0;
};

}  // namespace ladle::hbase
