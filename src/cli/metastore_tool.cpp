#include "cli/metastore_tool.h"

#include <chrono>
#include <filesystem>

#include "cli/server_command.h"
#include "cli/sqoop_keys.h"
#include "core/error.h"
#include "core/home.h"
#include "core/log.h"
#include "server/metastore.h"
#include "store/remote_store.h"
#include "store/vault.h"

namespace ladle::cli {
namespace {

// A running HSQLDB writes to its lock file every ten seconds.
constexpr auto kHsqldbHeartbeat = std::chrono::seconds(25);

db::Url sqlite_file(const std::string& path) { return {.engine = db::Engine::kSqlite, .database = path}; }

// With an empty store, a script that creates its job whenever it finds none would start again from its first value.
void take_over_sqoop_jobs(const std::string& location, const std::string& file) {
  if (std::filesystem::exists(file) || !std::filesystem::exists(location + ".script")) return;
  std::error_code unlocked;
  const auto beat = std::filesystem::last_write_time(location + ".lck", unlocked);
  if (!unlocked && std::filesystem::file_time_type::clock::now() - beat < kHsqldbHeartbeat)
    fail(ErrorKind::kTransient, "Sqoop's metastore is still using '{}'. Stop it, so that its jobs can be copied.",
         location);

  const store::SqoopJobs jobs = store::read_sqoop_files(location + ".script");
  const Secret token(store::private_random_file(server_token_file()));
  const std::string unfinished = file + ".new";
  std::filesystem::remove(unfinished);
  size_t copied = 0;
  {
    const std::unique_ptr<store::Store> fresh = store::Store::open(sqlite_file(unfinished), true);
    for (const auto& [name, saved] : jobs) {
      try {
        store::Job job = job_from_sqoop(name, saved);
        job.command = store::sealed_command(job.command, token);
        if (fresh->add(job)) ++copied;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kUsage) throw;
        log::warning(fmt::format("Job {} is not copied. {}", name, error.what()));
      }
    }
  }
  std::filesystem::rename(unfinished, file);
  log::note(fmt::format("Copied {} of Sqoop's {} jobs from '{}.script'.", copied, jobs.size(), location));
}

// Sqoop's, without the endings of its files.
std::optional<std::string> sqoop_location(const Properties& properties) {
  const std::optional<std::string> location = properties.get("sqoop.metastore.server.location");
  return location && location->starts_with("~/") ? user_home() + location->substr(1) : location;
}

}  // namespace

db::Url metastore_file(const Properties& properties) {
  const std::optional<std::string> location = sqoop_location(properties);
  return sqlite_file(location ? *location + ".ladle" : ladle_home() + "/metastore.db");
}

int run_metastore_tool(const Invocation& invocation) {
  const Properties& properties = invocation.arguments.properties();
  const auto port = properties.get("sqoop.metastore.server.port");
  ServerRole role{.name = std::string(kMetastoreRole),
                  .port = port ? store::parse_port(trim(*port)) : store::kMetastorePort,
                  .properties = properties,
                  .as_sqoop = invocation.arguments.as_sqoop()};
  if (invocation.arguments.has("shutdown")) {
    if (!stop_server(role)) log::warning("No metastore is running.");
    return 0;
  }
  // The statement that saves a job is none of the log's business.
  log::configure(log::style(), false);
  const db::Url file = metastore_file(properties);
  take_over_sqoop_jobs(sqoop_location(properties).value_or(user_home() + "/.sqoop/shared-metastore.db"), file.database);
  role.routes = server::metastore_routes(store::Store::open(file, true));
  return run_server(role);
}

}  // namespace ladle::cli
