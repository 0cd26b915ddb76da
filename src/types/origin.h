#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "types/array.h"

namespace ladle {

/// Where the rows of one batch came from. It outlives the batch, and any thread may ask it.
class RowOrigin {
 public:
  virtual ~RowOrigin() = default;
  /// For a message: "line 7 of '/in/a.csv'", or "the row with id=7".
  virtual std::string place(int64_t row) const = 0;
  /// The row as text that could be read again, with its terminator: for a text file, the very bytes.
  virtual std::string record(int64_t row) const = 0;
  /// The bytes that it keeps, if they may be far more than the batch's values.
  virtual size_t memory() const { return 0; }
  /// Under SourceFacts::names_files: the file that they belong in, without its extension.
  virtual std::string file() const { return {}; }
};

/// The origin of rows that never were text. Their records are in the default text format.
std::shared_ptr<const RowOrigin> make_origin(std::shared_ptr<const Schema> schema, Batch batch,
                                             std::function<std::string(const Batch&, int64_t row)> place);

}  // namespace ladle
