#pragma once

#include <memory>

#include "db/connection.h"
#include "db/driver.h"

namespace ladle::db::postgres {

/// For PostgreSQL 9.5 and later.
std::unique_ptr<Connection> connect(const ConnectOptions& options);

const Driver& driver();

}  // namespace ladle::db::postgres
