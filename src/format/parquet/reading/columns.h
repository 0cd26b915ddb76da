#pragma once

#include <parquet/schema.h>

#include <optional>

#include "types/column.h"

namespace ladle::parquet_format {

/// Nothing for a type that we have no kind for.
std::optional<Column> from_parquet(const parquet::ColumnDescriptor& column);

}  // namespace ladle::parquet_format
