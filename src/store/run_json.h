#pragma once

#include <nlohmann/json.hpp>

#include "store/run.h"

/// The JSON that stores keep of runs, which every later release must read. A member that is missing has its default.
namespace ladle::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ChangedValues, table, column, kind, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableFailure, table, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunDetails, began, user, source, target, rows_read, expected_rows,
                                                counts, changed, failures, external_id, external_link)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SchemaNote, time, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableStatus, mode, target, status, rows, error, fresh_at,
                                                schema_changes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SyncStatus, follow_interval, tables, held_log_bytes)

}  // namespace ladle::store
