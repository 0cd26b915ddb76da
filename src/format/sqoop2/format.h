#pragma once

#include <functional>
#include <memory>

#include "format/format.h"

namespace ladle::sqoop2_format {

/// Text or SequenceFiles whose rows are lines of Sqoop 2's CSV. It reads Sqoop 1's SequenceFiles too.
std::unique_ptr<Format> make_format(const FormatOptions& options);

/// Whether a file that is of that format holds such lines.
bool holds_lines(InputFile& file, FileFormat format);

/// A file that gives `take` each line that is written to it, without its line feed.
std::unique_ptr<OutputFile> line_by_line(std::function<void(std::string_view)> take);

}  // namespace ladle::sqoop2_format
