#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connector/dataset.h"
#include "connector/delegation.h"
#include "engine/endpoint.h"
#include "format/options.h"
#include "storage/file_system.h"

namespace ladle {

struct FileSourceSpec {
  /// A file, directory or glob.
  Location dataset;
  /// If there are any, those of its files that are to be read.
  std::vector<Location> only;
  /// Of these, `text`, `zone` and TypeSystem::kSqoop2 apply; each file's format is detected.
  FormatOptions format;
  /// The columns of --jar-file's class, for SequenceFiles that declare none.
  std::optional<Schema> record_columns;
  /// The values of --input-encoding, -decimal-mark, -date-format and -epoch-unit; empty if not given.
  std::string encoding;
  std::string decimal_mark;
  std::string date_format;
  std::string epoch_unit;
  /// --input-header.
  std::optional<bool> has_header;
  /// Several readers may take turns at one large text file, whose rows then lose their order.
  bool share_files = false;
  /// Whether RowOrigin::record may be asked, for which text has to be kept.
  bool keep_records = true;

  std::vector<Location> files() const { return only.empty() ? data_files(dataset) : only; }
};

/// The rows of a dataset, for a table. With one reader they come in the order of the files and within each.
///
/// `expected` is TableSink::expected, and the source's schema has those names: all of them, or the ones that a header
/// row gives. Text arrives as strings, for the sink to convert, but as bytes for a kBinary column. Every batch has an
/// origin, and a malformed record arrives as a row with a Loss::kInvalid misfit. Without `expected`, the files must
/// declare their columns.
std::unique_ptr<Source> make_file_source(const FileSourceSpec& spec, const std::optional<Schema>& expected,
                                         int readers);

std::unique_ptr<Source> make_file_task_source(const Brief& brief, const TaskContext& context);

}  // namespace ladle
