#pragma once

#include "format/format.h"

namespace ladle::sqoop2_format {

/// The class of a SequenceFile's keys, which hold the lines.
inline constexpr std::string_view kTextWritable = "org.apache.hadoop.io.Text";

/// Reads the lines of a text file or SequenceFile as strings, or as bytes for those of `columns` that are binary. With
/// no columns, there are as many as the first line has fields, named c1, c2 and so on. A line with another count, or
/// with a misplaced quote, throws a data Error.
std::unique_ptr<FileReader> make_reader(InputFile& file, const std::optional<Schema>& columns,
                                        const FormatOptions& options);

}  // namespace ladle::sqoop2_format
