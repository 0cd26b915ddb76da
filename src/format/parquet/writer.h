#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "format/format.h"

namespace ladle::parquet_format {

/// What a table format says about a column, beyond its kind.
struct Declaration {
  /// -1 for none.
  int id = -1;
  /// It must then be given no NULL.
  bool required = false;
  /// If not 0, every value of the kBinary column has this many bytes.
  int length = 0;
  bool is_uuid = false;
};

struct ChunkSummary {
  int64_t bytes = 0;
  int64_t nulls = 0;
  /// Plain, without a length. Unset if there is no value, or a NaN or a very long one.
  std::optional<std::string> min;
  std::optional<std::string> max;
};

struct GroupSummary {
  int64_t offset = 0;
  int64_t rows = 0;
  std::vector<ChunkSummary> chunks;
};

class SummarizingWriter : public FileWriter {
 public:
  /// What the footer says of each row group. Complete after `finish`, and empty for a writer without declarations.
  virtual const std::vector<GroupSummary>& groups() const = 0;
};

/// There is a declaration for each column, or none at all.
std::unique_ptr<SummarizingWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file,
                                               std::vector<Declaration> declarations = {});

}  // namespace ladle::parquet_format
