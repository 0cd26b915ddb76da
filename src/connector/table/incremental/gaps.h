#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/table/incremental/checked_rows.h"
#include "engine/position.h"

/// The ids that have no row. Every list of gaps is in ascending order.
namespace ladle {

/// A position holds at most this many.
inline constexpr size_t kMostGaps = 500'000;
/// A condition names at most this many.
inline constexpr size_t kMostGapsNamed = 500;

/// The value of an integer key. Throws a data Error for anything else.
Int128 id_of(const std::string& text);

/// What is left of `ranges` without the ids that have rows, whether or not the user's filter takes those. Of more than
/// kMostGaps, it returns the highest kMostGaps + 1 or a few more.
std::vector<Gap> find_gaps(const CheckedRows& rows, std::span<const Gap> ranges);

/// What is left of `ranges` without `parts`, each of which lies within one of them.
std::vector<Gap> without(std::span<const Gap> ranges, std::span<const Gap> parts);

/// Empty for none.
std::string condition_for(const CheckedRows& rows, std::span<const Gap> gaps);

bool is_within(std::span<const Gap> gaps, Int128 id);

}  // namespace ladle
