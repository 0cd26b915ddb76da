#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connector/connector.h"
#include "connector/dataset.h"
#include "format/options.h"
#include "storage/file_system.h"

namespace ladle {

struct FileSourceSpec {
  /// A file, directory or glob.
  Location dataset;
  /// Of these, `text`, `zone`, TypeSystem::kSqoop2 and the formats CSV and JSON apply. Any other format is detected.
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
};

/// The files that a run is to read.
struct Listing {
  std::vector<Location> files;
  /// Set if they are only the new ones.
  std::optional<Advance> advance;
  /// As in SourceFacts.
  std::optional<std::string> hive_replacement;
};

/// With one reader the rows come in the order of the files, and within each.
///
/// The source's schema has the names of Demand::columns: all of them, or the ones that a header row gives. Text arrives
/// as strings, for the sink to convert, but as bytes for a kBinary column. Every batch has an origin, and a malformed
/// record arrives as a row with a Loss::kInvalid misfit. If no columns are demanded, the files must declare theirs,
/// or name them for their types to be inferred.
std::unique_ptr<Source> open_file_source(FileSourceSpec spec, Listing listing, const ReadRequest& request);

std::unique_ptr<Reader> open_file_reader(const Packed& details, const TaskContext& context);

}  // namespace ladle
