#pragma once

#include <functional>
#include <stop_token>

#include "catalog/iceberg/catalog.h"
#include "catalog/iceberg/snapshot.h"

namespace ladle::iceberg {

/// Says what to commit on top of `table`, and may write files for that. Throws if the table no longer suits.
using Planner = std::function<Change(const Table& table, NewFiles& files)>;

/// Commits the snapshot `id` exactly once, or throws. `plan` is called again whenever another writer has come first.
///
/// `staged`, the files that every attempt refers to, are kept unless it is certain that the snapshot is not in the
/// table and never will be.
void commit_snapshot(Catalog& catalog, Table table, int64_t id, const Planner& plan, NewFiles& staged,
                     const std::stop_token& stop);

}  // namespace ladle::iceberg
