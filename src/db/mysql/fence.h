#pragma once

#include <memory>

#include "db/fence.h"
#include "db/mysql/session.h"

namespace ladle::db::mysql {

std::unique_ptr<Fence> make_fence(Connection& connection, Session& session);

}  // namespace ladle::db::mysql
