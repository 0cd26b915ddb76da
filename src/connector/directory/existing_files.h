#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "connector/files.h"
#include "format/options.h"
#include "storage/file_system.h"
#include "types/column.h"

/// What an append or a merge has to know about the files that are already in its target.
namespace ladle {

struct Following {
  /// The options that were wanted, with the types changed if need be so that columns are stored as the files store
  /// them.
  FormatOptions format;
  /// The files lack some of the columns on offer, and can be given them.
  bool adds_columns = false;
};

/// Throws a usage Error that shows the difference if the directory's files have another format or other columns.
Following following_existing_files(const DirectorySpec& spec, const Schema& offered);

}  // namespace ladle
