#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "format/options.h"

namespace ladle::text {

/// How Hive and MySQL write NULL.
inline constexpr std::string_view kBackslashNull = "\\N";

enum class Quoting : uint8_t {
  kSqoop,     // By the user's enclose and escape characters, if any.
  kImported,  // RFC 4180, but only around a value that import would have quoted. Any other quote is data.
  kRfc4180,
  kBackslash,  // As Spark writes by default: within quotes, a backslash escapes a quote or another backslash.
  kSpark,      // That or RFC 4180, whichever the file shows. A value that could be either is a problem.
};

/// How one file's bytes divide into records and fields.
struct Syntax {
  /// `enclose` is set under every Quoting that has quotes.
  TextOptions options;
  Quoting quoting = Quoting::kSqoop;
  /// Named as Hadoop's jobs name their output, so no editor has added a byte order mark or blank lines.
  bool from_hadoop = false;
  /// Programs that name a file so may also start it with the columns' names.
  bool is_named_csv = false;
  /// As for a Hive table with serialization.escape.crlf: \n and \r are line breaks, and no escaped text is NULL.
  bool hive_escapes = false;
  /// As --as-csvfile writes: there is one header, every other line is a row, and only an empty field is NULL.
  bool is_exact_csv = false;
};

/// The syntax that the options and the file's name give (docs/formats.md).
Syntax syntax_of(std::string_view file_name, const TextOptions& options);

/// For a file that is known to be such CSV. The options may still give other delimiters and texts for NULL.
Syntax exact_csv(Syntax syntax);

}  // namespace ladle::text
