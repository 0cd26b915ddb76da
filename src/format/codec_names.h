#pragma once

#include <optional>
#include <string_view>

#include "format/options.h"

namespace ladle {

/// By a short name such as gzip, or by the class of Hadoop's codec, in any case.
std::optional<Codec> codec_named(std::string_view name);

}  // namespace ladle
