#pragma once

#include <optional>
#include <span>

#include "connector/directory/source.h"

namespace ladle {

/// For a table that is made from CSV or JSON: the columns that the files name, each in the narrowest usual type that
/// holds all of its values exactly. This reads every row. Nothing if the files declare types of their own.
std::optional<Schema> infer_columns(const FileSourceSpec& spec, std::span<const Location> files);

}  // namespace ladle
