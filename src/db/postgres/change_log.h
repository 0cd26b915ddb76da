#pragma once

#include "db/change_log.h"

namespace ladle::db::postgres {

/// As Driver::open_log. It has one publication and one replication slot, of the same name.
std::unique_ptr<ChangeLog> open_log(const ConnectOptions& options, const std::string& follower);

}  // namespace ladle::db::postgres
