#pragma once

#include <memory>
#include <optional>

#include "format/format.h"

namespace ladle::text {

/// FileFormat::kCsv has a header, whose names take their types from `columns`.
/// Every other line is a record, but for blank ones in a file that Hadoop did not name. A malformed record, or a value
/// whose loss is not allowed, throws a data Error with its line and column.
std::unique_ptr<FileReader> make_reader(InputFile& file, const std::optional<Schema>& columns,
                                        const FormatOptions& options);

}  // namespace ladle::text
