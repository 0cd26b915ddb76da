#pragma once

#include <string>
#include <string_view>

#include "core/strings.h"

/// How a destination's name can follow the source table's, which import-all-tables needs.
namespace ladle {

inline constexpr std::string_view kTableMark = "{table}";

inline std::string with_table(std::string_view name, std::string_view table) {
  return replace_all(name, kTableMark, table);
}

}  // namespace ladle
