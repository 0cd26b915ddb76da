#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/merge/merge.h"
#include "format/format.h"

namespace ladle {

/// What a merge's result looks like.
struct MergeLayout {
  FormatOptions format;
  /// From Format::stored_as.
  Schema stored;
  /// Indices into `stored`.
  std::vector<size_t> key;
  /// For values that have to change type.
  AllowedLosses allowed_losses;
  /// The text is known to have these columns, so a record with more fields has delimiters that Sqoop left in a string.
  bool columns_are_checked = false;
  /// Older text is known to lack only the last columns.
  bool adds_columns = false;
  /// As in DirectorySpec.
  bool may_widen = false;
};

/// A file to be copied, but for its losers.
struct MergePiece {
  Location file;
  KeyContest::Losers losers;
};

/// All that a merge does which depends on the format. Thread-safe.
class MergeFormat {
 public:
  virtual ~MergeFormat() = default;

  virtual Schema key_columns() const = 0;
  /// Whether the file has the layout's very columns. Throws a usage Error that shows the difference if rewriting could
  /// not give it them.
  virtual bool conforms(const Location& file) const = 0;
  virtual void scan(const Location& file, bool with_digests,
                    const std::function<void(const KeyedRows&)>& handler) const = 0;

  /// Whether the rows of a file of this name can go into a file of ours, beside others.
  virtual bool can_join(const std::string& name) const = 0;
  /// A name made of `stem` under which the file's bytes still mean the same.
  virtual std::string renamed(const std::string& name, const std::string& stem) const = 0;
  /// Writes the pieces one after another to `output`, which is called `name`, and leaves it open.
  virtual void write(std::span<MergePiece> pieces, const std::string& name, OutputFile& output,
                     const std::stop_token& stop) const = 0;
};

/// Cuts records out of the bytes, and decodes only keys. It ends each record with NULL for any columns that it lacks.
std::unique_ptr<MergeFormat> make_text_merge(MergeLayout layout);
/// Decodes and encodes whole rows. It adds the columns that a file lacks, and converts those under other --types.
std::unique_ptr<MergeFormat> make_typed_merge(MergeLayout layout);

}  // namespace ladle
