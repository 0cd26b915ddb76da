#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connector/connector.h"
#include "connector/hbase/access.h"
#include "connector/row_keys.h"
#include "format/options.h"

/// A table that gets a row for each row and a cell for each value, as docs/hbase.md describes.
namespace ladle::hbase {

struct Spec {
  Access access;
  /// TABLE or NAMESPACE:TABLE.
  std::string table;
  std::string family;
  /// Make the table or the family if it is missing.
  bool create = false;

  RowKeys::Rules keys;
  /// Only its types and zone are used.
  FormatOptions format;
  /// The key's columns are cells too.
  bool add_row_key = false;

  /// A NULL removes what the cell held before.
  bool delete_nulls = true;
  /// Binary values go as they are, rather than as hexadecimal text.
  bool raw_binary = false;
  /// Otherwise a decimal below a millionth has an exponent.
  bool plain_decimals = true;
};

/// Throws a usage Error if HBase allows no table or no family of these names.
void check_names(std::string_view table, std::string_view family);

std::unique_ptr<Sink> open_sink(Spec spec, WriteRequest request, const std::stop_token& stop);

}  // namespace ladle::hbase
