#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/files.h"
#include "connector/hive/spec.h"

namespace ladle {

/// A Hive table, as docs/hive.md describes. It looks the table up at once, and throws if `hive.creation` forbids it as
/// it is. Of `directory`, the target says only where files may be staged, and may be unset.
std::unique_ptr<Sink> open_hive_sink(HiveSpec hive, DirectorySpec directory, WriteRequest request,
                                     const std::stop_token& stop);

}  // namespace ladle
