#pragma once

#include <string>
#include <string_view>

#include "types/convert.h"

namespace ladle {

/// Gives each value of a `stored` column as JSON, by the type that it was `offered` in. NULLs stay NULL.
Converter make_json_speller(const Column& offered, const Column& stored);

/// With its quotes.
std::string json_string(std::string_view text);

}  // namespace ladle
