#pragma once

#include <fmt/format.h>

#include <random>
#include <string>

namespace ladle {

/// Sixteen hexadecimal digits that nothing else is called. It is no secret.
inline std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

/// 128 bits that nobody can guess, in hexadecimal.
inline std::string random_token() { return random_name() + random_name(); }

}  // namespace ladle
