#pragma once

#include "db/change_log.h"
#include "db/mysql/binlog_position.h"
#include "db/mysql/session.h"

namespace ladle::db::mysql {

/// As Driver::open_log. It makes nothing on the server.
std::unique_ptr<ChangeLog> open_log(const ConnectOptions& options, const std::string& follower);

/// Where the server's log ends now, which a snapshot may not yet have reached.
BinlogPosition end_of_log(Session& session);
/// Where the session's snapshot is. Only MariaDB can tell.
BinlogPosition position_of_snapshot(Session& session);

}  // namespace ladle::db::mysql
