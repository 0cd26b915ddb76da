#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/options.h"
#include "types/column.h"

/// For the sinks that print each value by itself.
namespace ladle {

/// As Format::stored_as, except that plain text also keeps a timestamp's digits below a microsecond.
Schema stored_columns(const Schema& offered, const FormatOptions& options);

/// The columns in the kinds from which `make_printer` gives what a text file would hold.
Schema text_columns(const Schema& offered, TypeSystem types);

/// The places of the columns that `option` names. A name that matches none exactly may match one in another case.
/// Throws a usage Error that suggests the nearest name.
std::vector<size_t> named_columns(const Schema& schema, std::span<const std::string> names, std::string_view option);

}  // namespace ladle
