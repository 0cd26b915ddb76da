#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "server/json_body.h"
#include "server/scheduler.h"
#include "sqoop2/secrets.h"

/// Sqoop 2's API, and what its routes share.
namespace ladle::server {

struct Service {
  /// Throws a usage Error if another process owns the repository.
  explicit Service(const Settings& given) : settings(given), scheduler(owned(repository), given) {}

  const Settings& settings;
  sqoop2::Repository repository;
  store::Vault vault = sqoop2::open_vault();
  /// Held from checking a request against the links and jobs until it has changed or started them.
  std::mutex changes;
  Scheduler scheduler;

 private:
  static sqoop2::Repository& owned(sqoop2::Repository& repository) {
    repository.own();
    return repository;
  }
};

/// Opens the service, if this is its first use.
using ServiceSource = std::function<Service&()>;

/// A route of the API as its tables declare it, with a path below /sqoop/v1/.
struct Operation {
  const char* method;
  const char* path;
  Json (*answer)(Service&, const Request&);
  /// Empty for another spelling of a path.
  const char* summary = "";
  const char* reply_schema = "";
  const char* request_schema = "";
  /// Of its query, with commas between them.
  const char* parameters = "";
};

std::vector<Route> routes_of(std::span<const Operation> operations, const ServiceSource& service);

/// Connectors, links, jobs and roles.
std::vector<Route> entity_routes(const ServiceSource& service);
/// Starting and stopping, the history, and /metrics.
std::vector<Route> run_routes(const ServiceSource& service);

/// The link or job that a route's first argument names. Sqoop's client encodes a name twice, and others do so once.
const sqoop2::Link& link_in_path(const sqoop2::Contents& contents, const Request& request);
const sqoop2::Job& job_in_path(const sqoop2::Contents& contents, const Request& request);

/// Refuses a connector that the settings leave out.
void require_allowed(const Settings& settings, sqoop2::ConnectorId connector);

}  // namespace ladle::server
