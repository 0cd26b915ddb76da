#pragma once

#include <optional>
#include <string_view>

#include "core/bytes.h"
#include "core/stream_decoder.h"

namespace ladle {

/// Appends `plain`, of less than 4 GiB, as a whole stream in that form. Without a level it is ISA-L's work, which takes
/// under a third of the time of zlib's level 6, for a tenth more bytes.
///
/// Unless it `is_last`, it is a stretch of bare deflate that ends on a byte, and after which another can follow.
void append_deflated(std::string_view plain, Compression form, std::optional<int> level, bool is_last, ByteBuffer& to);

}  // namespace ladle
