#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/format.h"

/// How the columns that a file has compare with those that are about to be written beside it.
namespace ladle {

struct ColumnMatch {
  /// For each new column, the file's. Only Parquet, Avro and ORC may lack any.
  std::vector<std::optional<size_t>> sources;
  /// The first way in which the two are not the same columns, in words. If there is one, `sources` is incomplete.
  std::string difference;
  /// The same, but counting the names and types that differ only as they do between the values of --types.
  std::string change;

  /// Some of the file's columns have narrower types.
  bool widens = false;

  /// The file has to be rewritten, to get the new columns or types.
  bool adds_columns() const;
};

/// `stored` is written with `options`.
ColumnMatch match_columns(const Schema& existing, const Schema& stored, const FormatOptions& options,
                          bool may_widen = false);

/// Whether the two are written alike, and so have the same values in memory.
bool same_type(const Column& a, const Column& b, FileFormat format);

/// `options`, changed to what the file shows it was written with.
FormatOptions as_written(const FileReader& file, FormatOptions options);

}  // namespace ladle
