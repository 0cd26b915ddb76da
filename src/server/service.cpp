#include "server/service.h"

#include <algorithm>

namespace ladle::server {
namespace {

std::string name_in_path(const Request& request, const std::function<bool(const std::string&)>& exists) {
  const std::string& argument = request.arguments.front();
  std::string twice = form_decode(form_decode(argument));
  std::string once = percent_decode(argument);
  return exists(twice) || !exists(once) ? twice : once;
}

}  // namespace

std::vector<Route> routes_of(std::span<const Operation> operations, const ServiceSource& service) {
  std::vector<Route> routes;
  for (const Operation& operation : operations) {
    routes.push_back({.method = operation.method,
                      .pattern = fmt::format("/sqoop/v1/{}", operation.path),
                      .handle = [service, answer = operation.answer](
                                    const Request& request) { return json_response(answer(service(), request)); },
                      .summary = operation.summary,
                      .request_schema = operation.request_schema,
                      .reply_schema = operation.reply_schema,
                      .parameters = split(operation.parameters, ',')});
  }
  return routes;
}

const sqoop2::Link& link_in_path(const sqoop2::Contents& contents, const Request& request) {
  return contents.link(
      name_in_path(request, [&](const std::string& name) { return contents.link_named(name) != nullptr; }));
}

const sqoop2::Job& job_in_path(const sqoop2::Contents& contents, const Request& request) {
  return contents.job(
      name_in_path(request, [&](const std::string& name) { return contents.job_named(name) != nullptr; }));
}

void require_allowed(const Settings& settings, sqoop2::ConnectorId connector) {
  const std::string_view name = sqoop2::connector_of(connector).name;
  if (std::ranges::contains(settings.disabled_connectors, name))
    refuse(sqoop2::kNoSuchEntity, "The server's settings leave out the connector {}.", name);
}

}  // namespace ladle::server
