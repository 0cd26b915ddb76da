#pragma once

#include <string>
#include <string_view>

#include "cli/arguments.h"
#include "core/strings.h"

/// How a destination's name can follow the source table's, which import-all-tables needs.
namespace ladle::cli {

inline constexpr std::string_view kTableMark = "{table}";

inline std::string with_table(std::string_view name, std::string_view table) {
  return replace_all(name, kTableMark, table);
}

inline bool imports_all_tables(const Arguments& arguments) {
  return !arguments.has("table") && !arguments.has("query") && !arguments.has("dataset");
}

}  // namespace ladle::cli
