#pragma once

#include <chrono>
#include <cstdint>

namespace ladle {

/// Since 1970.
inline int64_t now_millis() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace ladle
