#pragma once

#include <memory>
#include <string_view>

#include "format/format.h"

/// CSV and JSON lines, which name their columns (docs/csv-and-json.md).
namespace ladle::lines {

/// What our CSV files have as their label.
inline constexpr std::string_view kCsvLabel = "csv";

/// Both go by a file's name, which may end in that of a codec. Other programs' CSV is text of unknown rules.
bool is_own_csv(std::string_view name);
bool is_json(std::string_view name);

std::unique_ptr<Format> make_format(const FormatOptions& options);

}  // namespace ladle::lines
