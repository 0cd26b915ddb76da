#pragma once

#include <optional>
#include <string_view>

#include "core/setback.h"

namespace ladle::db {

/// Nothing if trying again would not help, or would defy whoever cancelled the statement.
inline std::optional<Setback::Cause> setback_of(std::string_view sql_state) {
  const auto among = [&](std::string_view states) { return sql_state.size() == 5 && states.contains(sql_state); };
  // The server is going down or has ended the session; with 40003 it cannot say what became of a statement.
  if (sql_state.starts_with("08") || among("57P01 57P02 57P03 57P05 40003")) return Setback::kLost;
  // Serialisation failures, deadlocks and waits for a lock that ran out.
  if (among("40001 40P01 40XL1 55P03 57033")) return Setback::kConflict;
  return std::nullopt;
}

}  // namespace ladle::db
