#pragma once

#include <memory>

#include "core/part.h"
#include "format/format.h"

namespace ladle::orc_format {

/// The functions of the folder `reading`, which is loaded when first needed (core/part.h).
struct Reading {
  static constexpr std::string_view kPart = "format_orc_reading";

  std::unique_ptr<FileReader> (*make_reader)(InputFile& file);
};

/// Nested columns are given as JSON. Reading throws a data Error if it needs a column whose type no Kind can hold.
inline std::unique_ptr<FileReader> make_reader(InputFile& file) { return from_part<Reading>().make_reader(file); }

}  // namespace ladle::orc_format
