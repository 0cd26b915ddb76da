#pragma once

#include "storage/file_system.h"

namespace ladle::parquet_format {

/// Throws PastLimit for a schema that is too wide, or so deep that the library's recursion would overflow the stack.
/// Whatever else is wrong with the footer is left for the library to report.
void check_schema_shape(InputFile& file);

}  // namespace ladle::parquet_format
