#pragma once

#include <memory>
#include <vector>

#include "format/format.h"

namespace ladle::parquet_format {

/// A further side of the reader.
class FieldIds {
 public:
  virtual ~FieldIds() = default;
  /// For each column, the id that a table format gave it, or -1.
  virtual std::vector<int> field_ids() const = 0;
};

/// Throws a data Error that names the first column which is nested, or of a type that no Kind can hold.
std::unique_ptr<FileReader> make_reader(InputFile& file);

}  // namespace ladle::parquet_format
