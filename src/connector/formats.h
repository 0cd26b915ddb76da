#pragma once

#include <memory>
#include <string_view>

#include "format/format.h"

namespace ladle {

std::unique_ptr<Format> make_format(const FormatOptions& options);

/// For messages.
std::string_view name_of(FileFormat format);

/// By the marks that a file carries. One with none is text, unless it is named as JSON or as our CSV.
FileFormat detect_format(InputFile& file);

}  // namespace ladle
