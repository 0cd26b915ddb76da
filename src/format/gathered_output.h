#pragma once

#include <string_view>

#include "core/bytes.h"
#include "storage/file_system.h"

namespace ladle {

/// Gathers small writes to a file, and passes large ones on without a copy.
class GatheredOutput {
 public:
  /// How much to write at once: so little that it is still in the processor's cache when the kernel copies it.
  static constexpr size_t kGatheredBytes = size_t{256} << 10;

  explicit GatheredOutput(OutputFile& file) : file_(file) {}

  void write(std::string_view bytes) {
    if (gathered_.size() + bytes.size() > kGatheredBytes) flush();
    if (bytes.size() > kGatheredBytes) {
      file_.write(bytes);
    } else {
      gathered_.append(bytes);
    }
  }
  void flush() {
    if (gathered_.size() > 0) file_.write(gathered_.view());
    gathered_.clear();
  }
  /// With what is still gathered.
  int64_t size() const { return file_.size() + static_cast<int64_t>(gathered_.size()); }

 private:
  OutputFile& file_;
  ByteBuffer gathered_;
};

}  // namespace ladle
