#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// Any bytes as one line that is safe on a terminal: control characters, invisible ones and backslashes become escapes.
namespace ladle {

/// Returns the width on a terminal of what it added.
size_t append_visible(std::string& to, std::string_view text, bool quoted);
std::string visible(std::string_view text);

}  // namespace ladle
