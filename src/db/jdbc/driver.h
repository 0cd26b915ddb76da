#pragma once

#include <memory>

#include "db/connection.h"
#include "db/driver.h"

namespace ladle::db::jdbc {

/// Connects through the user's JDBC driver, in a JVM that is started if none is running.
std::unique_ptr<Connection> connect(const ConnectOptions& options);

const Driver& driver();

}  // namespace ladle::db::jdbc
