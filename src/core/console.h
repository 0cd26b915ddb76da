#pragma once

#include <string_view>

namespace ladle {

/// Writes to standard output. Throws if that fails: an Error of kind kCancelled, with no message, if the reader has
/// gone.
void print(std::string_view text);
/// As `print`, for what is still buffered.
void flush_output();

}  // namespace ladle
