#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connector/directory/source.h"

namespace ladle {

/// One file of a dataset, as rows for a table.
class FileRows {
 public:
  virtual ~FileRows() = default;

  /// The expected columns that the file and its folders supply, in their order, in the kinds that `read` gives. Empty
  /// for text without records, which suits any table.
  virtual const Schema& schema() const = 0;
  /// A guess, if one is at hand before the reading.
  virtual std::optional<double> expected_rows() const = 0;
  /// Each batch's misfits are reported just before it is handed on.
  virtual void read(LossLog& losses, const BatchHandler& handler) = 0;

  /// Whether several threads may call `read`, each to get some of the rows.
  virtual bool can_be_shared() const { return false; }
  /// After the reading: what was passed over, for the user to know. May be empty.
  virtual std::string skipped() const { return {}; }
};

/// All three must outlive the FileRows.
struct FileToRead {
  const Location& location;
  const FileSourceSpec& spec;
  const std::optional<Schema>& expected;
};

std::unique_ptr<FileRows> open_text_rows(const FileToRead& what, std::unique_ptr<InputFile> file);
std::unique_ptr<FileRows> open_typed_rows(const FileToRead& what, std::unique_ptr<InputFile> file);

/// For implementations: hands `batch` on, with objects in place of the references in the columns of `schema` that have
/// `is_lob`, and moves its misfits from `found`, which allows none, to `losses`.
void deliver_rows(const Location& file, const Schema& schema, const Batch& batch, LossLog& found, LossLog& losses,
                  const BatchHandler& handler);

}  // namespace ladle
