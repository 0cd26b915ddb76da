#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// What a file may demand of its reader (docs/limits.md). Each check throws PastLimit.
namespace ladle {

/// Twice what any database allows.
inline constexpr size_t kMostColumns = 65'535;
/// Smaller pieces may be compressed at any ratio.
inline constexpr size_t kFreeExpansion = size_t{256} << 20;

void check_column_count(size_t columns);
void check_nesting(size_t levels);
/// For a schema in JSON, before it is parsed.
void check_schema_text(std::string_view json);

/// The most that may be held at once of what `stored` bytes of a file expand to.
size_t largest_expansion(int64_t stored);
[[noreturn, gnu::cold]] void refuse_expansion(int64_t stored);
inline void check_expansion(size_t held, int64_t stored) {
  if (held > kFreeExpansion && held > largest_expansion(stored)) refuse_expansion(stored);
}

}  // namespace ladle
