#include "connector/delegation.h"

#include "core/error.h"
#include "db/jdbc/jvm.h"

namespace ladle {

void refuse_delegation(std::string_view why) {
  fail(ErrorKind::kUsage, "{}. To run this job on this machine, add --runner local.", why);
}

void require_reach(const Location& location) {
  if (location.files->is_local())
    refuse_delegation(fmt::format("The cluster's nodes cannot reach '{}', which is a local path", location.path));
}

db::Sharing& sharing_of(db::Connection& connection) {
  auto* sharing = dynamic_cast<db::Sharing*>(&connection);
  if (sharing == nullptr) refuse_delegation("The cluster's nodes cannot reach a SQLite file");
  return *sharing;
}

std::vector<std::string> jars_of(const db::ConnectOptions& database) {
  if (database.url.engine != db::Engine::kJdbc) return {};
  return db::jdbc::driver_class_path(database.url.jdbc);
}

}  // namespace ladle
