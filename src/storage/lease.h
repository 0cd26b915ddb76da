#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "core/properties.h"
#include "storage/file_system.h"

namespace ladle {

struct LeaseTerms {
  /// How long a holder may be silent.
  std::chrono::milliseconds duration;
  /// Makes an empty file or replaces one, so that it bears the server's time.
  std::function<void(const std::string& path)> touch;
};

/// Reads ladle.storage.lease-seconds.
std::chrono::milliseconds lease_duration(const Properties& properties);

/// FileSystem::try_lock for a remote file system, which must outlive the lock. It needs only listings that are up to
/// date. docs/architecture.md gives the steps.
///
/// A dead process of this machine is passed over at once. A holder elsewhere is watched until it shows life or its time
/// runs out, so this can take as long as a lease.
std::unique_ptr<FileLock> try_lease(FileSystem& files, const std::string& path, const LeaseTerms& terms);

}  // namespace ladle
