#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "format/compressor.h"
#include "format/parquet/schema.h"
#include "types/array.h"

/// The pages of flat columns.
namespace ladle::parquet_format {

struct Page {
  size_t compressed_size;
  size_t size;
  int32_t rows;
  bool uses_dictionary;
};

/// One column of one row group. The views last until the encoder is next used.
struct Chunk {
  /// Version 1 data pages without their headers, compressed and back to back.
  std::string_view data;
  std::vector<Page> pages;
  /// Plain and not compressed. It has entries if any page uses it.
  std::string dictionary;
  int32_t dictionary_entries = 0;
  int64_t null_count = 0;
  /// Plain, without a length. Both or neither are set.
  std::optional<std::string> min;
  std::optional<std::string> max;
};

class ChunkEncoder {
 public:
  virtual ~ChunkEncoder() = default;
  virtual void append(const Array& values) = 0;
  virtual size_t memory() const = 0;
  /// Ends the chunk; the next append starts another.
  virtual Chunk finish() = 0;
};

std::unique_ptr<ChunkEncoder> make_chunk_encoder(const Column& column, const ParquetType& type, bool required,
                                                 const Compressor& compressor);

}  // namespace ladle::parquet_format
