#include "core/limits.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {
namespace {

// As measured on tables of 16 and of 1,600 columns.
constexpr size_t kLaneBytes = size_t{4} << 20;
constexpr size_t kLaneBytesPerColumn = size_t{12} << 10;

std::atomic<size_t> memory_shares = 0;

size_t half_of_budget() { return size_t{environment_limit("LADLE_MEMORY_MB", 1024, 64)} << 19; }

}  // namespace

uint32_t environment_limit(const char* variable, uint32_t usual, uint32_t least) {
  const char* text = std::getenv(variable);
  const auto given = text == nullptr ? usual : parse_integer<uint32_t>(text);
  if (!given || *given < least) fail(ErrorKind::kUsage, "{} must be a whole number of {} or more.", variable, least);
  return *given;
}

int affordable_lanes(size_t columns) {
  return static_cast<int>(std::max<size_t>(half_of_budget() / (kLaneBytes + (columns * kLaneBytesPerColumn)), 1));
}

MemoryShare::MemoryShare() : budget_(half_of_budget()) { ++memory_shares; }
MemoryShare::~MemoryShare() { --memory_shares; }

// Growing buffers take up to half as much again as they hold.
size_t MemoryShare::bytes(size_t wanted) const { return std::min(wanted, budget_ * 2 / 3 / memory_shares); }

}  // namespace ladle
