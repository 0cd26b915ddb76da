#pragma once

#include <string>
#include <vector>

#include "format/parquet/chunk_encoder.h"
#include "format/parquet/schema.h"

/// The page headers and the footer of a file that we write. Loading libparquet for them would triple a small job's
/// cost.
namespace ladle::parquet_format {

std::string page_header(const Page& page);
std::string dictionary_header(const Chunk& chunk, size_t compressed_size);

/// Where a chunk's pages went in the file, with their headers.
struct ChunkPlace {
  int64_t start = 0;
  /// After any dictionary.
  int64_t first_page = 0;
  int64_t end = 0;
  int64_t size_before_compression = 0;
};

class Footer {
 public:
  /// There is a declaration for each column.
  Footer(const Schema& stored, const FormatOptions& options, std::span<const Declaration> declarations);

  const ParquetType& type(size_t column) const { return types_[column]; }

  /// A row group gets one for each column, in order, and is then ended.
  void add_chunk(const Chunk& chunk, const ChunkPlace& place);
  void end_group(int64_t rows);

  /// All that follows the last row group.
  std::string finish();

 private:
  FormatOptions options_;
  std::vector<std::string> names_;
  std::vector<ParquetType> types_;
  std::vector<thrift::Value> elements_;
  std::vector<thrift::Value> properties_;

  std::vector<thrift::Value> chunks_;
  ChunkPlace group_;
  std::vector<thrift::Value> groups_;
  int64_t rows_ = 0;
};

}  // namespace ladle::parquet_format
