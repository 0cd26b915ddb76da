#pragma once

#include <cstdint>

namespace ladle {

/// A FileReader implements this too if it can tell its rows before it reads them. A caller reaches it with
/// dynamic_cast.
class RowCount {
 public:
  virtual ~RowCount() = default;
  /// As declared or estimated: reading may yet prove it wrong.
  virtual int64_t declared_rows() const = 0;
};

}  // namespace ladle
