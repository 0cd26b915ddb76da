#pragma once

#include <memory>

#include "db/fence.h"
#include "db/sqlite/session.h"

namespace ladle::db::sqlite {

std::unique_ptr<Fence> make_fence(Session& session);

/// Defines ladle_time(TEXT), which Dialect::sortable_time calls. SQLite's own functions know fewer forms and digits.
void add_time_function(sqlite3* database);

}  // namespace ladle::db::sqlite
