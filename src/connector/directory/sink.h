#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "connector/connector.h"
#include "connector/files.h"

namespace ladle {

/// A directory of files, one for each lane. It takes the target's lock at once, and throws if `spec.mode` forbids the
/// target. With a key in the `request`, its commit merges the new rows onto the target instead, waiting for the lock as
/// an append does. After Avro files it leaves their schema in the local `schema_folder`, if that is set.
std::unique_ptr<Sink> open_directory_sink(DirectorySpec spec, WriteRequest request,
                                          std::optional<std::string> schema_folder, const std::stop_token& stop);

}  // namespace ladle
