#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connector/directory/source.h"
#include "format/compressed_stream.h"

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

  /// After the reading, for text: what the way in which a column's values were written says about its type.
  struct Hint {
    /// Otherwise an empty value is NULL in any column but one of strings.
    bool empty_is_string = false;
    bool has_strings = false;
    bool has_others = false;
  };
  virtual Hint hint(size_t /*column*/) const { return {}; }
};

/// All three must outlive the FileRows.
struct FileToRead {
  const Location& location;
  const FileSourceSpec& spec;
  const std::optional<Schema>& expected;
};

/// In the format that the file is found to have.
std::unique_ptr<FileRows> open_rows(const FileToRead& what);

/// These two give the columns that a file names, and throw a usage Error if it names none. They may read all of it.
std::vector<std::string> names_in_header(const Location& file, const FileSourceSpec& spec);
std::vector<std::string> names_in_json(const Location& file, const FileSourceSpec& spec);

/// The rest is for implementations.
std::unique_ptr<FileRows> open_text_rows(const FileToRead& what, std::unique_ptr<InputFile> file);
std::unique_ptr<FileRows> open_json_rows(const FileToRead& what, std::unique_ptr<InputFile> file);
std::unique_ptr<FileRows> open_typed_rows(const FileToRead& what, std::unique_ptr<InputFile> file);

/// In UTF-8, and without its compression.
std::unique_ptr<ByteSource> open_text(InputFile& file, const std::string& encoding);
/// From a number or date as the options say that it is written. Null if the column's text is read as it stands.
Converter respeller_of(const Column& column, const FileSourceSpec& spec);

/// Hands `batch` on, with objects in place of the references in the columns of `schema` that have
/// `is_lob`, and moves its misfits from `found`, which allows none, to `losses`.
void deliver_rows(const Location& file, const Schema& schema, const Batch& batch, LossLog& found, LossLog& losses,
                  const BatchHandler& handler);

}  // namespace ladle
