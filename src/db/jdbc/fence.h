#pragma once

#include <memory>

#include "db/fence.h"
#include "db/jdbc/vendor.h"

namespace ladle::db::jdbc {

/// It reads the server's clock, but can wait for nobody.
std::unique_ptr<Fence> make_fence(Connection& connection, const Vendor& vendor);

}  // namespace ladle::db::jdbc
