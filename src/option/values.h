#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/java_text.h"

/// The little languages of Sqoop's option values. Each function throws a usage Error that names `option`.
namespace ladle {

/// One character, given as itself or as \t, \001, \0x01 and so on. The result is UTF-8.
std::string parse_delimiter(std::string_view text, std::string_view option);

/// The inside of a Java string literal, which is how Sqoop's generated code took the text for NULL.
std::string parse_java_literal(std::string_view text, std::string_view option);

/// COLUMN=TYPE[,COLUMN=TYPE], URL-encoded, where a comma may also stand in a type such as DECIMAL(10,2).
std::vector<std::pair<std::string, std::string>> parse_mapping(std::string_view text, std::string_view option);

/// Split at commas and trimmed.
std::vector<std::string> parse_list(std::string_view text);

}  // namespace ladle
