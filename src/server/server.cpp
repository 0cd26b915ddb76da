#include "server/server.h"

#include "core/home.h"
#include "core/version.h"
#include "server/board.h"
#include "server/listener.h"
#include "server/openapi.h"
#include "server/page.h"
#include "server/service_history.h"
#include "sqoop2/wire.h"

namespace ladle::server {
namespace {

Response version_response(const Request& /*request*/) {
  return json_response({{"build-version", sqoop2::kSqoopVersion},
                        {"source-revision", fmt::format("ladle-{}", version())},
                        {"build-date", "unknown"},
                        {"user", "Ladle"},
                        {"source-url", ""},
                        {"api-versions", Json::array({"v1"})}});
}

}  // namespace

// Each is used by those after it.
struct Server::Parts {
  Service& open_service() {
    const std::scoped_lock lock(opening);
    if (!service) service = std::make_unique<Service>(settings);
    return *service;
  }

  Settings settings;
  std::mutex opening;
  std::unique_ptr<Service> service;
  std::unique_ptr<Identity> identity;
  std::unique_ptr<Gate> gate;
  std::unique_ptr<Listener> listener;
};

Server::Server(Settings settings, std::vector<Route> routes, std::vector<JobSource> sources, bool open_at_once)
    : parts_(std::make_unique<Parts>()) {
  Parts& parts = *parts_;
  parts.settings = std::move(settings);
  std::function<bool(const std::string&)> is_certified;
  if (parts.settings.tls) {
    parts.identity = std::make_unique<Identity>(*parts.settings.tls);
    is_certified = [&parts](const std::string& host) { return parts.identity->is_for(host); };
  }
  const Secret token(store::private_random_file(server_token_file()));
  if (const auto& kerberos = parts.settings.kerberos; kerberos && !kerberos->own_keytab.empty()) {
    // Each run is a process that inherits these, and gets its own tickets.
    setenv("KRB5_CLIENT_KTNAME", kerberos->own_keytab.c_str(), 1);
    setenv("KRB5CCNAME", "MEMORY:ladle", 1);
  }
  if (open_at_once) sources.insert(sources.begin(), service_jobs(parts.open_service()));
  routes.push_back(page_route());
  routes.push_back(board_route(std::move(sources)));

  const ServiceSource service = [&parts]() -> Service& { return parts.open_service(); };
  routes.push_back({.method = "GET",
                    .pattern = "/sqoop/version",
                    .handle = version_response,
                    .access = Access::kPublic,
                    .summary = "Show the server's version",
                    .reply_schema = "Version"});
  routes.append_range(run_routes(service));
  routes.append_range(entity_routes(service));
  routes.push_back({.method = "GET", .pattern = "/sqoop/openapi.json", .handle = [described = routes](const Request&) {
                      return json_response(describe_api(described));
                    }});

  parts.gate = std::make_unique<Gate>(parts.settings, token.reveal(), std::move(routes), std::move(is_certified));
  parts.listener = std::make_unique<Listener>(parts.settings, parts.identity.get(), *parts.gate);
}

Server::~Server() {
  const std::scoped_lock lock(parts_->opening);
  if (parts_->service) parts_->service->scheduler.close();
}

}  // namespace ladle::server
