#pragma once

#include <memory>

#include "core/part.h"
#include "format/format.h"

namespace ladle::orc_format {

/// The folder `reading` is a part.
struct Reading {
  static constexpr std::string_view kPart = "format_orc_reading";

  std::unique_ptr<FileReader> (*make_reader)(InputFile& file);
};

/// Throws a data Error that names the first column which is nested, or of a type that no Kind can hold.
inline std::unique_ptr<FileReader> make_reader(InputFile& file) { return from_part<Reading>().make_reader(file); }

}  // namespace ladle::orc_format
