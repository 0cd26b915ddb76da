#pragma once

#include <string_view>

#include "core/bytes.h"

namespace ladle::db::mysql {

/// Where old releases print otherwise.
struct JsonStyle {
  /// In a double that is whole.
  bool has_point = true;
  bool escapes_unit_separator = true;
};

/// Adds the text that SELECT gives for a value in MySQL's binary JSON. Throws NeedsCopy if it holds bytes, and a data
/// Error if it is malformed.
void print_json(std::string_view stored, JsonStyle json_style, ByteBuffer& to);

}  // namespace ladle::db::mysql
