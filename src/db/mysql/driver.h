#pragma once

#include <memory>

#include "db/driver.h"

namespace ladle::db::mysql {

/// For MySQL 5.7 and later, and MariaDB.
std::unique_ptr<Connection> connect(const ConnectOptions& options);

/// As in Driver.
void follow_sqoop(Url& url, const SqoopUse& use);
std::vector<std::string> differences(const Url& url, bool shares_snapshot);

const Driver& driver();

}  // namespace ladle::db::mysql
