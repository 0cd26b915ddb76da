#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connector/iceberg/data_writer.h"
#include "connector/iceberg/deleted_keys.h"
#include "connector/iceberg/table_copy.h"

namespace ladle::iceberg {

struct WriteDetails {
  /// Unset in a rehearsal, which writes nothing.
  std::optional<TableCopy> table;
  /// So that a runner sees whether its tasks can reach it.
  Location data_folder;
  Properties properties;
  DataFiles::Options files;
  /// The columns of --merge-key.
  std::vector<size_t> key;
  int threads = 1;
};

struct WrittenFiles {
  Change change;
  /// They are the writer's until it commits, and then the sink's.
  NewFiles::List files;
};

/// It stages WrittenFiles.
std::unique_ptr<Writer> open_writer(const Packed& details, const TaskContext& context);
/// The same in the job's own process, where it can take deletions too.
std::unique_ptr<Writer> open_deleting_writer(const Packed& details, const TaskContext& context, DeletedKeys& deleted);

}  // namespace ladle::iceberg
