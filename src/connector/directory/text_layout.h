#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/file_columns.h"
#include "format/text/splitter.h"

namespace ladle {

/// Completes "the value ...".
inline constexpr std::string_view kNotUtf8 =
    "is not UTF-8. Give the file's character set with --input-encoding, such as windows-1252.";

/// How the fields of a text file's records stand to a table's columns.
struct TextLayout {
  /// For each expected column. Only a header leaves any missing.
  std::vector<ColumnSource> sources;
  /// The fields that a record has.
  size_t width = 0;
  /// Records may end in one more, which is empty.
  bool ends_in_separator = false;
  /// The header has a space after each separator, so that one is no part of a value.
  bool is_spaced = false;

  /// 0 if there is no header. No record before it holds data.
  int64_t header_line = 0;
  std::string header;
  /// The header's names that no column has.
  std::vector<std::string> unused;
};

/// Judges by the `first` records of a file, which are not blank, by the rules in docs/export-files.md. Throws a data
/// Error for a header that leaves in doubt where a field belongs.
TextLayout find_layout(std::span<const text::Record> first, const text::Syntax& syntax, const Schema& expected,
                       std::span<const Partition> partitions, std::optional<bool> has_header, const std::string& path);

/// The separator under which one of the lines at the `start` of a file names the most columns, if it is not a comma.
std::optional<char> separator_in_header(std::string_view start, const Schema& expected);

/// These three are for a table that is yet to be made. The first looks at the `start` of a file.
char commonest_separator(std::string_view start);
/// Throws a usage Error if no record looks like a header. One that `is_known` to be there may look like data.
std::vector<std::string> header_names(std::span<const text::Record> first, bool is_known, const std::string& path);
[[noreturn]] void refuse_as_nameless(const std::string& path);

/// The fields with more than spaces in them.
size_t filled_fields(const text::Record& record);

}  // namespace ladle
