#pragma once

#include <string>
#include <vector>

#include "store/database.h"

namespace ladle::store {

/// For Database::upgrade: every format that a store has had, oldest first. docs/architecture.md gives the tables.
std::vector<Migration> migrations();

/// The SQLite file in $LADLE_HOME.
db::Url default_url();

}  // namespace ladle::store
