#pragma once

#include <memory>
#include <vector>

#include "core/part.h"
#include "format/format.h"

namespace ladle::parquet_format {

/// A further side of the reader.
class FieldIds {
 public:
  virtual ~FieldIds() = default;
  /// For each column, the id that a table format gave it, or -1.
  virtual std::vector<int> field_ids() const = 0;
};

/// The folder `reading` is a part.
struct Reading {
  static constexpr std::string_view kPart = "format_parquet_reading";

  std::unique_ptr<FileReader> (*make_reader)(InputFile& file);
};

/// Throws a data Error that names the first column which is nested, or of a type that no Kind can hold.
inline std::unique_ptr<FileReader> make_reader(InputFile& file) { return from_part<Reading>().make_reader(file); }

}  // namespace ladle::parquet_format
