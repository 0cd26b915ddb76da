#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/properties.h"

/// Java's escapes, and its files of settings.
namespace ladle {

/// The character that a backslash and this letter stand for.
std::optional<char> simple_java_escape(char letter);

/// Takes what follows a backslash off the front of `text` and appends its meaning. Returns false if it has none.
bool take_java_escape(std::string_view& text, std::string& to);

/// The contents of a Java .properties file.
Properties parse_java_properties(std::string_view contents);

/// `contents` without the byte order mark that some editors put first.
std::string_view without_bom(std::string_view contents);

}  // namespace ladle
