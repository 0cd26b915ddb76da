#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "format/format.h"
#include "types/convert.h"

/// From rows to the keys and values of messages.
namespace ladle::kafka {

/// Gives a column of bytes with an entry for each row. It may keep state, so each thread needs its own.
/// `quoted` is as in TaskResult.
using RowPrinter = std::function<Array(const Batch& batch, LossLog& losses, int64_t& quoted)>;

/// For building such a column.
const Column& message_column();

struct MessagePrinters {
  /// Empty if messages have no key.
  RowPrinter keys;
  /// A row whose value is NULL makes no message.
  RowPrinter values;
  /// May be empty. The message of such a row is followed by a tombstone.
  std::function<bool(const Batch& batch, int64_t row)> is_deletion;
};

/// Each row as a text file would have it, without the line's end. `stored` comes from text_columns.
RowPrinter text_printer(const Schema& stored, const FormatOptions& options);
/// Each row as an object, with a member for each column. `stored` comes from text_columns for `offered`.
RowPrinter json_printer(const Schema& offered, const Schema& stored);
/// The same for some of the columns, with a function for each that gives its values as JSON.
RowPrinter object_printer(const Schema& stored, const std::vector<size_t>& columns,
                          const std::function<Converter(size_t column)>& speller_of);
/// The lines that `format`, which must outlive the printer, writes. `stored` comes from it.
RowPrinter line_printer(const Schema& stored, const Format& format);
/// The text of one column, which may be NULL, or that of several in the default text format.
RowPrinter key_printer(const Schema& stored, const std::vector<size_t>& columns, const std::string& zone);

}  // namespace ladle::kafka
