#pragma once

#include <cstdint>
#include <string>

#include "connector/connector.h"
#include "format/options.h"
#include "option/arguments.h"

/// What the sinks that write Hadoop's files have in common.
namespace ladle {

struct DirectorySpec {
  Location target;
  TargetMode mode = TargetMode::kCreate;
  FormatOptions format;
  /// Larger objects go to side files, in the formats where Sqoop put them there.
  int64_t inline_lob_limit = int64_t{16} << 20;
  /// Files are called BASENAME-m-00000 and so on.
  std::string basename = "part";
  /// What stands between the base name and the number.
  std::string task_mark = "-m-";
  /// The source names them instead, as in SourceFacts.
  bool has_named_files = false;
  /// Write _SUCCESS. As in Sqoop, an append never does.
  bool mark_success = true;
  /// The user says that older text has the same columns under other names, or lacks only the last ones.
  bool columns_are_in_place = false;
  /// Older files in which a column has a narrower type are rewritten.
  bool may_widen = false;
  /// Read each file back before it is published.
  bool validate = false;
  /// The columns that name folders.
  std::vector<std::string> partition_by;
  /// The bytes that a merge may use. Keys beyond their share go to a temporary file.
  int64_t merge_memory = 0;
};

/// All but the target, the mode and `validate`, for the rows of `table`. This opens the jar of --jar-file.
DirectorySpec directory_spec(const Arguments& arguments, const std::string& table);
/// From --target-dir, or else the table's place in --warehouse-dir.
Location target_directory(const Arguments& arguments, const std::string& table);
int64_t merge_memory(const Properties& properties);

/// For SinkRole::keeps_instants.
bool writes_typed_files(const Arguments& arguments);

/// TokenKeeping for a sink that commits through a StagedDirectory. Its address is the target's URI.
bool is_token_beside_files(const Arguments& arguments, const Promise& promise, const std::stop_token& stop);
void discard_token_beside_files(const Arguments& arguments, const Promise& promise);
inline const TokenKeeping kTokensBesideFiles{.was_committed = is_token_beside_files,
                                             .discard = discard_token_beside_files};

}  // namespace ladle
