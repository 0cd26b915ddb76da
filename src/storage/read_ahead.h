#pragma once

#include <functional>
#include <memory>

#include "storage/file_system.h"

namespace ladle {

/// Fills `to` from `offset` or throws. It is asked only for bytes that the file has, and by several threads at once.
using RangeReader = std::function<void(int64_t offset, std::span<char> to)>;

struct RemoteFile {
  std::string shown_path;
  int64_t size = 0;
  std::string version;
  RangeReader read;
  /// May be empty.
  std::function<std::string()> label;
};

/// Serves small reads from a few large requests. It keeps at most 16 MB.
std::unique_ptr<InputFile> read_ahead(RemoteFile file);

}  // namespace ladle
