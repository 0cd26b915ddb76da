#pragma once

#include <functional>
#include <optional>
#include <string>

#include "db/foreign_keys.h"

namespace ladle {

/// A new table under a passing name. Several connections can fill it and commit, and still all rows appear at once.
struct StandIn {
  std::string name;
  /// The statements that give it its real name, and that remove it if it has not got that.
  std::string rename;
  std::string drop;
};

/// Comes before the transaction, and removes the stand-ins of killed runs. `create` makes a table of the given name.
/// Returns nothing if the login may not rename and drop tables.
std::optional<StandIn> make_stand_in(db::Connection& connection, const db::TableName& table,
                                     const std::function<void(const std::string&)>& create);

}  // namespace ladle
