#pragma once

#include <span>
#include <string_view>

#include "core/bytes.h"

/// Blocks of LZO1X. The usual library is under the GPL.
namespace ladle::lzo {

void compress(std::string_view block, ByteBuffer& to);

/// Returns the bytes written. Throws Malformed unless `block` is one whole block that fits. `to` must be padded.
size_t decompress(std::string_view block, std::span<char> to);

}  // namespace ladle::lzo
