#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "engine/endpoint.h"
#include "engine/staged_directory.h"
#include "format/options.h"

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
  /// Write _SUCCESS. As in Sqoop, an append never does.
  bool mark_success = true;
  /// The user says that older text has the same columns under other names, or lacks only the last ones.
  bool columns_are_in_place = false;
  /// Read each file back before it is published.
  bool validate = false;
  /// The bytes that a merge may use. Keys beyond their share go to a temporary file.
  int64_t merge_memory = int64_t{256} << 20;
  /// A sink must pass this to StagedDirectory::publish, or a saved job could repeat rows after a crash. May be empty.
  Witness witness;
};

/// A directory of files, one for each task. It takes the target's lock at once, and throws if `mode` forbids the
/// target.
std::unique_ptr<Sink> make_directory_sink(DirectorySpec spec, const std::stop_token& stop);

/// Encodes as a directory sink with `format` would, and throws the bytes away.
std::unique_ptr<Sink> make_discarding_sink(const FormatOptions& format, int64_t inline_lob_limit);

}  // namespace ladle
