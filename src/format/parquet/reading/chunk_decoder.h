#pragma once

#include <cstdint>
#include <memory>

#include "types/array.h"
#include "types/loss.h"

namespace parquet {
class ColumnReader;
}  // namespace parquet

namespace ladle::parquet_format {

/// Decodes one column of one row group. Values stay in their page or dictionary until they are taken, so that the
/// caller can choose a batch's rows by their bytes. Faults in the file throw libparquet's exceptions, or Malformed.
class ChunkDecoder {
 public:
  virtual ~ChunkDecoder() = default;
  /// The rows that can be taken: those left from the last call, or else from one to `most` new ones.
  virtual int64_t available(int64_t most) = 0;
  /// About the memory that the next `rows` would take.
  virtual size_t bytes_of(int64_t rows) const = 0;
  virtual Array take(int64_t rows, ColumnLosses losses) = 0;
};

/// `column` comes from `from_parquet`, and must outlive the decoder.
std::unique_ptr<ChunkDecoder> make_chunk_decoder(const Column& column, std::shared_ptr<parquet::ColumnReader> reader);

}  // namespace ladle::parquet_format
