#pragma once

#include "db/driver.h"

namespace ladle::db::mysql {

/// For MySQL 5.7 and later, and MariaDB.
const Driver& driver();

}  // namespace ladle::db::mysql
