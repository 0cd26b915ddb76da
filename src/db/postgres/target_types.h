#pragma once

#include "db/loading.h"
#include "db/postgres/session.h"

namespace ladle::db::postgres {

/// What a column of that type can hold, down to the elements of arrays, the bounds of ranges and the fields of records.
TargetColumn describe_target(Session& session, const Session::Field& field);

}  // namespace ladle::db::postgres
