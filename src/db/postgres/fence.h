#pragma once

#include <memory>

#include "db/fence.h"
#include "db/postgres/session.h"

namespace ladle::db::postgres {

std::unique_ptr<Fence> make_fence(Session& session);

}  // namespace ladle::db::postgres
