#include "db/drivers/drivers.h"

#include <array>
#include <utility>

#include "db/jdbc/driver.h"
#include "db/mysql/driver.h"
#include "db/postgres/driver.h"
#include "db/sqlite/driver.h"

namespace ladle::db {

const Driver& driver_of(const Url& url) {
  // In the order of Engine.
  static constexpr std::array kDrivers = {mysql::driver, postgres::driver, sqlite::driver, jdbc::driver};
  return kDrivers.at(std::to_underlying(url.engine))();
}

std::optional<std::string> file_of(const Url& url) {
  return driver_of(url).is_file ? std::optional(url.database) : std::nullopt;
}

std::vector<std::string> class_path_of(const Url& url) {
  const auto class_path = driver_of(url).class_path;
  return class_path != nullptr ? class_path(url) : std::vector<std::string>();
}

std::unique_ptr<Connection> connect_database(ConnectOptions options, const std::stop_token& stop) {
  options.stop = stop;
  return driver_of(options.url).connect(options);
}

}  // namespace ladle::db
