#pragma once

#include <fmt/format.h>

#include <random>
#include <string>

namespace ladle {

/// 128 bits that nobody can guess, in hexadecimal.
inline std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace ladle
