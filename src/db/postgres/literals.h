#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "db/loading.h"

/// Reads the text of values that only the server can parse, far enough to tell whether it would cut them.
namespace ladle::db::postgres {

/// Each shows `take` the elements, bounds or fields of a value, without their quotes. NULLs are passed over.
void split_array(std::string_view text, char delimiter, const TakePart& take);
void split_ranges(std::string_view text, const TakePart& take);
void split_record(std::string_view text, const TakePart& take);

/// As TargetColumn::check, for types with that modifier.
std::optional<Misfit> check_interval(std::string_view text, int32_t modifier);
std::optional<Misfit> check_time_with_zone(std::string_view text, int32_t modifier);

}  // namespace ladle::db::postgres
