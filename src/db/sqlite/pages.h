#pragma once

#include "db/pages.h"
#include "db/sqlite/session.h"

namespace ladle::db::sqlite {

/// Reads a table's tree from the file itself, while `session`'s read transaction keeps the file still. That takes a
/// fraction of the time of the library's calls for each value. `table` is quoted by `dialect`.
/// Returns null for a small table, and unless the file alone holds the snapshot and the values as a SELECT gives them.
std::unique_ptr<PageReader> open_table_pages(Session& session, const Dialect& dialect, const std::string& table,
                                             std::span<const Fetch> fetches);

}  // namespace ladle::db::sqlite
