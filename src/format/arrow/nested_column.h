#pragma once

#include <arrow/type_fwd.h>

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "types/array.h"

namespace ladle {

/// Gives the values of a list, map or struct as JSON text (docs/export-files.md).
class NestedColumn {
 public:
  /// The rows that are asked of the library at a time.
  static constexpr int64_t kStep = 256;
  /// Gives the next values in the file, and null or none after the last.
  using Next = std::function<std::shared_ptr<arrow::ChunkedArray>()>;

  NestedColumn(Next next, int64_t file_size, bool has_old_calendar)
      : next_(std::move(next)), file_size_(file_size), has_old_calendar_(has_old_calendar) {}

  /// From one to `most`: the rows that suit one batch. Throws Malformed if there are none left.
  int64_t available(int64_t most);
  Array take(int64_t rows);

 private:
  Next next_;
  int64_t file_size_;
  bool has_old_calendar_;
  std::deque<std::string> ready_;
  size_t ready_bytes_ = 0;
};

}  // namespace ladle
