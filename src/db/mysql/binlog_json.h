#pragma once

#include <string_view>

#include "core/bytes.h"

namespace ladle::db::mysql {

/// Adds the text that SELECT gives for a value in MySQL's binary JSON. Newer servers print a whole double with a
/// point, which `has_point` says. Throws NeedsCopy if it holds bytes, and a data Error if it is malformed.
void print_json(std::string_view stored, bool has_point, ByteBuffer& to);

}  // namespace ladle::db::mysql
