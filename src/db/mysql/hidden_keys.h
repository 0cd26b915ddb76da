#pragma once

#include "db/loading.h"
#include "db/mysql/session.h"

namespace ladle::db::mysql {

/// As in Connection. `session` is that of `connection`.
bool check_hidden_keys(Connection& connection, Session& session, const Target& target);

}  // namespace ladle::db::mysql
