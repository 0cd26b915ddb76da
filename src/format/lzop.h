#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/bytes.h"

/// The files of the lzop program and of Hadoop's LzopCodec: a header, blocks of LZO that state their lengths, and a
/// length of zero.
namespace ladle::lzop {

void append_header(ByteBuffer& to);
/// The block must not be empty.
void append_block(std::string_view block, ByteBuffer& to);

/// What hadoop-lzo's indexer leaves beside a file. It holds no rows.
inline bool is_index(std::string_view name) { return name.ends_with(".lzo.index") || name.ends_with(".lzo.index.tmp"); }

/// Throws Malformed. Files may have been concatenated. Within a SequenceFile, Hadoop leaves out the header.
class Reader {
 public:
  /// Gives the next bytes, which last until it is called again.
  using Take = std::function<std::string_view(int64_t bytes)>;

  /// Reads a header, a block or an end.
  void take_piece(const Take& take, ByteBuffer& to);
  /// Whether the input may end here.
  bool at_boundary() const { return !is_open_; }

 private:
  void take_header(const Take& take);

  bool is_open_ = false;
  uint32_t flags_ = 0;
};

}  // namespace ladle::lzop
