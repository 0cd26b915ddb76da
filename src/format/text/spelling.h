#pragma once

#include <string>

#include "types/convert.h"

/// From numbers and dates as a country writes them to the one form that we parse. Both turn strings into strings, and
/// report a value in neither form as Loss::kInvalid.
namespace ladle::text {

/// `mark` is a point or a comma. The other, a space or an apostrophe may stand between groups of three digits.
Converter number_respeller(const Column& column, char mark);

/// `pattern` is in Java's letters (docs/export-files.md); one that is not throws a usage Error.
Converter date_respeller(const Column& column, const std::string& pattern);

/// For the layouts that can mean only one day, such as 2024/03/04 and 4 Mar 2024. Any other value stays as it is.
Converter plain_date_respeller(const Column& column);

}  // namespace ladle::text
