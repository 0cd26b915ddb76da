#pragma once

#include <string_view>

#include "types/array.h"

/// Rows as bytes, for holding them in a file of our own. Only the same schema reads them back.
namespace ladle {

/// Adds a record: its size, and then the size and the bytes of each value.
void pack_row(const Schema& schema, const Batch& batch, int64_t row, ByteBuffer& to);
Batch unpack_rows(const Schema& schema, std::string_view records);

}  // namespace ladle
