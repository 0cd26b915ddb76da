#pragma once

#include <cstdint>
#include <string_view>

namespace ladle {

/// FNV-1a. Its results are stored in positions and file names, so it must never change.
constexpr uint64_t stable_digest(std::string_view bytes) {
  uint64_t digest = 0xCBF29CE484222325;
  for (const char byte : bytes) digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return digest;
}

}  // namespace ladle
