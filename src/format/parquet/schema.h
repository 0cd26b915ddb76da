#pragma once

#include <parquet/schema.h>

#include "format/options.h"
#include "format/parquet/chunk_encoder.h"
#include "types/column.h"

/// Our columns as Parquet's, and back.
namespace ladle::parquet_format {

/// INT96 counts days from the start of the Julian period.
inline constexpr int64_t kJulianDayOf1970 = 2'440'588;

DecimalLayout decimal_layout(const Column& column, TypeSystem types);

/// There is a declaration for each column.
parquet::schema::NodePtr to_parquet(const Schema& stored, const FormatOptions& options,
                                    std::span<const Declaration> declarations);

/// Nothing for a type that we have no kind for.
std::optional<Column> from_parquet(const parquet::ColumnDescriptor& column);

}  // namespace ladle::parquet_format
