#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "connector/iceberg/data_writer.h"
#include "connector/iceberg/deleted_keys.h"
#include "engine/merge/merge.h"

namespace ladle::iceberg {

struct MergeSpec {
  /// The primitive fields that tell rows apart.
  std::vector<Field> key;
  /// Their columns, in which a string that holds numbers is kNumberText.
  Schema key_columns;
  /// Set for the changes of a log. Only the rows with these keys then go, and mostly by position deletes, and small
  /// files are joined.
  const DeletedKeys* deleted = nullptr;
  /// For the files that are rewritten.
  DataFiles::Options files;
  size_t memory = 0;
  int threads = 1;
};

/// Makes `change`, whose manifests list the new rows, replace the table's rows with the same keys. Each file that has
/// such a row is rewritten to `files` without it, and without the rows that delete files had removed.
/// Throws a data Error if two new rows have the same key.
MergeResult merge_rows(const Table& table, const MergeSpec& spec, Change& change, NewFiles& files,
                       const std::stop_token& stop);

}  // namespace ladle::iceberg
