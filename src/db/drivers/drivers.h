#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "db/driver.h"

namespace ladle::db {

const Driver& driver_of(const Url& url);

/// The file of a database that is one.
std::optional<std::string> file_of(const Url& url);
std::vector<std::string> class_path_of(const Url& url);

/// Connects through the driver that the URL names.
std::unique_ptr<Connection> connect_database(ConnectOptions options, const std::stop_token& stop);

}  // namespace ladle::db
