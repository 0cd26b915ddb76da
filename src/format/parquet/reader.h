#pragma once

#include <memory>
#include <vector>

#include "core/part.h"
#include "format/format.h"

namespace ladle::parquet_format {

/// The reader implements this too. A caller reaches it with dynamic_cast.
class FieldIds {
 public:
  virtual ~FieldIds() = default;
  /// For each column, the id that a table format gave it, or -1.
  virtual std::vector<int> field_ids() const = 0;
};

/// The functions of the folder `reading`, which is loaded when first needed (core/part.h).
struct Reading {
  static constexpr std::string_view kPart = "format_parquet_reading";

  std::unique_ptr<FileReader> (*make_reader)(InputFile& file);
};

/// Nested columns are given as JSON. Reading throws a data Error if it needs a column whose type no Kind can hold.
inline std::unique_ptr<FileReader> make_reader(InputFile& file) { return from_part<Reading>().make_reader(file); }

}  // namespace ladle::parquet_format
