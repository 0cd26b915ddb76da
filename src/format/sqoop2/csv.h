#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/format.h"

/// Sqoop 2's CSV, which docs/server.md describes. Of the options, only `zone` and `text.null_string` shape it.
namespace ladle::sqoop2_format {

inline constexpr std::string_view kNullText = "NULL";

/// The one column of rows that are copied as lines, since nothing gives their types. NULL in them is kNullText.
Column whole_line();
bool is_whole_line(const Schema& schema);

/// Throws a usage Error if a bare field cannot be that text.
void check_null_text(std::string_view text);

/// The columns in the kinds that `make_csv_writer` takes.
Schema csv_columns(Schema schema);
/// Writes plain lines. No value holds a line feed, so each one ends a row.
std::unique_ptr<FileWriter> make_csv_writer(const Schema& stored, const FormatOptions& options, OutputFile& file);

/// Appends the line's fields as they are written, quotes included. Returns false at a field that has a quote or
/// a CR, and is not in single quotes from its start to its end.
bool split_fields(std::string_view line, std::vector<std::string_view>& fields);

/// The line with `to` for each bare field that is `from`.
std::string with_null_text(std::string_view line, std::string_view from, std::string_view to);

}  // namespace ladle::sqoop2_format
