#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/bytes.h"
#include "format/options.h"

namespace ladle {

/// Makes one stream out of pieces that are compressed apart from each other, and so on any core. Streams that are
/// merely put end to end would not do: some readers, such as older Hadoop's for bzip2, stop after the first.
class Piecewise {
 public:
  struct Piece {
    ByteBuffer bytes;
    size_t plain_size = 0;
    uint32_t checksum = 0;
  };

  virtual ~Piecewise() = default;
  /// The most plain bytes of a piece.
  virtual size_t piece_bytes() const { return size_t{512} << 10; }
  /// From any thread. `plain` is not empty.
  virtual Piece compress(std::string_view plain) const = 0;

  /// These append the stream's bytes, and are called in its order.
  virtual void start(ByteBuffer& to) = 0;
  virtual void join(const Piece& piece, ByteBuffer& to) = 0;
  virtual void end(ByteBuffer& to) = 0;
};

/// For a whole file in any codec but kNone and kZstd.
std::unique_ptr<Piecewise> make_piecewise(const FormatOptions& options);

}  // namespace ladle
