#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "format/options.h"
#include "format/text/splitter.h"
#include "types/convert.h"

namespace ladle::text {

/// Sqoop leaves the commas in a large object's reference unquoted. This makes one cell of each again.
void join_references(Record& record);

/// Makes one column of strings and NULLs from one cell of each record.
class Gatherer {
 public:
  /// Unless its type is `declared`, the column may have been no string, and so have that kind's text for NULL.
  Gatherer(const Column& column, const TextOptions& options, bool declared);

  Array gather(std::span<const Record> records, size_t cell) const;

 private:
  bool is_null(const Cell& cell) const;

  Column text_;
  std::string null_text_;
  std::string other_null_text_;
  bool has_nulls_;
  bool empty_is_null_;
  /// By a cell's first byte, which settles nearly every case.
  std::array<bool, 256> may_start_null_{};
};

/// From gathered text to the column's kind. Bytes are in hexadecimal, or are references if the column `is_lob`.
Converter parser_of(const Column& column, const Zone& zone);

/// The columns that a file names, each in the type that it has among `known`, or else as a string.
Schema typed_by_name(std::span<const std::string> names, const std::optional<Schema>& known);

/// Turns the cells of records into columns. One thread may use it at a time.
class Typer {
 public:
  /// `declared` is as for Gatherer.
  Typer(const Schema& schema, const FormatOptions& options, bool declared);

  /// Each record has one cell for each column. A value that does not fit is reported with its place in `records`.
  Batch type(std::span<const Record> records, LossLog& losses);

 private:
  std::vector<std::pair<Gatherer, Converter>> steps_;
};

/// For records that do not have the `wanted` count of fields (0 if unknown): the option that would likely mend that.
std::string advice_on_delimiters(std::span<const Record> records, const TextOptions& options, size_t wanted);

}  // namespace ladle::text
