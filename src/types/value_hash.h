#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "types/array.h"

namespace ladle {

/// Not linear, or sums of the results could not tell which hashes were combined.
inline uint64_t combine_hashes(uint64_t a, uint64_t b) {
  uint64_t mixed = (std::rotl(a, 23) ^ b) * 0x9E37'79B9'7F4A'7C15;
  mixed = (mixed ^ (mixed >> 32)) * 0xD6E8'FEB8'6659'FD93;
  return mixed ^ (mixed >> 29);
}

/// Gives each of the values a hash of what it means: 1.50 is 1.5, as a decimal or in digits, and -0.0 is 0.0. The
/// hashes are not evenly spread until they are combined with another, and may change from one release to the next.
void hash_values(const Column& column, const Array& values, std::span<uint64_t> hashes);

}  // namespace ladle
