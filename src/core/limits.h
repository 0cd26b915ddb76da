#pragma once

#include <cstddef>
#include <cstdint>

/// The limits that a user can move with a variable of the environment (docs/limits.md).
namespace ladle {

/// Throws a usage Error unless the variable is unset, or a whole number of at least `least`.
uint32_t environment_limit(const char* variable, uint32_t usual, uint32_t least);

/// Half of the memory budget is for the lanes, which read and convert batches. Returns how many it has room for.
int affordable_lanes(size_t columns);

/// The other half is for what files hold back, such as a row group, and is divided among those that are open.
class MemoryShare {
 public:
  MemoryShare();
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare();

  /// At most `wanted`.
  size_t bytes(size_t wanted) const;

 private:
  size_t budget_;
};

}  // namespace ladle
