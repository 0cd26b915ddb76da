#include <algorithm>
#include <array>

#include "core/log.h"
#include "server/service.h"
#include "sqoop2/checks.h"
#include "sqoop2/wire.h"

namespace ladle::server {
namespace {

using sqoop2::Connector;
using sqoop2::Contents;
using sqoop2::Entity;
using sqoop2::Job;
using sqoop2::Link;
using sqoop2::Problems;

const Connector& require_connector(const Service& service, const std::string& name) {
  const Connector* connector = sqoop2::find_connector(name);
  if (connector == nullptr) refuse(sqoop2::kNoSuchEntity, "There is no connector with the name or id '{:.255}'.", name);
  require_allowed(service.settings, connector->id);
  return *connector;
}

// Whether ?cname= lets a link through.
std::function<bool(const Link&)> connector_filter(const Service& service, const Request& request) {
  const std::string name = request.query.get("cname").value_or("");
  const Connector* wanted = name.empty() ? nullptr : &require_connector(service, name);
  return [wanted](const Link& link) { return wanted == nullptr || link.connector == wanted->id; };
}

Json list_connectors(Service& service, const Request& /*request*/) {
  Json connectors = Json::array();
  for (const Connector& connector : sqoop2::all_connectors()) {
    if (!std::ranges::contains(service.settings.disabled_connectors, connector.name))
      connectors.push_back(connector_json(connector));
  }
  return {{"connectors", std::move(connectors)}};
}

Json show_connector(Service& service, const Request& request) {
  return {{"connectors", Json::array({connector_json(require_connector(service, request.arguments.front()))})}};
}

Json show_driver(Service& /*service*/, const Request& /*request*/) { return sqoop2::driver_json(); }

Json list_links(Service& service, const Request& request) {
  const auto contents = service.repository.contents();
  const auto is_wanted = connector_filter(service, request);
  Json links = Json::array();
  for (const auto& [id, link] : contents->links) {
    if (is_wanted(*link)) links.push_back(link_json(*link));
  }
  return {{"links", std::move(links)}};
}

Json show_link(Service& service, const Request& request) {
  return {{"links", Json::array({link_json(link_in_path(*service.repository.contents(), request))})}};
}

Json list_jobs(Service& service, const Request& request) {
  const auto contents = service.repository.contents();
  const auto is_wanted = connector_filter(service, request);
  Json jobs = Json::array();
  for (const auto& [id, job] : contents->jobs) {
    if (is_wanted(contents->source_of(*job)) || is_wanted(contents->target_of(*job)))
      jobs.push_back(job_json(*job, *contents));
  }
  return {{"jobs", std::move(jobs)}};
}

Json show_job(Service& service, const Request& request) {
  const auto contents = service.repository.contents();
  return {{"jobs", Json::array({job_json(job_in_path(*contents, request), *contents)})}};
}

// The client's word on ids, users and dates does not count. `old` is null for a new entity, and `namesake` is whichever
// has its name.
void stamp_entity(Entity& entity, const Entity* old, const Entity* namesake, const Request& request,
                  Problems& problems) {
  Entity stamped =
      old != nullptr ? *old
                     : Entity{.enabled = entity.enabled, .creation_user = request.user, .creation_date = now_millis()};
  if (!entity.name.empty()) stamped.name = entity.name;
  stamped.update_user = request.user;
  stamped.update_date = now_millis();
  entity = stamped;
  if (namesake != nullptr && namesake->id != entity.id)
    problems.error("", fmt::format("The name '{}' is taken.", entity.name));
  try {
    sqoop2::check_name(entity.name);
  } catch (const Error& error) {
    problems.error("", error.what());
  }
}

void log_change(const Request& request, std::string_view verb, std::string_view kind, const Entity& entity) {
  log::note(fmt::format("{} {} {} '{}'.", request.user, verb, kind, entity.name));
}

Json saved_json(const Request& request, std::string_view kind, const Entity& entity,
                std::span<const Problems> problems) {
  log_change(request, request.arguments.empty() ? "created" : "updated", kind, entity);
  Json reply = validation_json(problems);
  reply["id"] = entity.id;
  reply["name"] = entity.name;
  return reply;
}

// The link as the request would have it now, with its secrets.
Link requested_link(Service& service, const Request& request, Problems& problems) {
  const auto contents = service.repository.contents();
  const Link* old = request.arguments.empty() ? nullptr : &link_in_path(*contents, request);
  const Json body = parse_body(request);
  Link link = link_from_json(sqoop2::only_entity(body, "link"), problems);
  require_allowed(service.settings, link.connector);
  stamp_entity(link, old, contents->link_named(link.name), request, problems);
  if (old != nullptr) {
    if (old->connector != link.connector) refuse(sqoop2::kInvalidArgument, "A link cannot change its connector.");
    keep_secrets(link, *old, service.vault, problems);
  }
  check_link(link, problems);
  return link;
}

Json save_link(Service& service, const Request& request) {
  std::array<Problems, 1> problems;
  std::unique_lock lock(service.changes);
  const Link link = requested_link(service, request, problems.front());
  if (problems.front().has_error()) return validation_json(problems);
  Link sealed = link;
  seal(sealed, service.vault);
  service.repository.save(sealed);
  lock.unlock();
  if (const std::string error = link.connector == sqoop2::ConnectorId::kJdbc ? try_link(link, service.settings) : "";
      !error.empty())
    problems.front().warning("linkConfig", "Can't connect to the database with given credentials: " + error);
  return saved_json(request, "link", sealed, problems);
}

// `side` is from or to. A job that is being updated need not name it again.
const Link& link_of_job(const Contents& contents, const Json& json, std::string_view side, int64_t before) {
  if (const std::string name = sqoop2::reference_in(json, fmt::format("{}-link-name", side)); !name.empty())
    return contents.link(name);
  const std::string given = sqoop2::reference_in(json, fmt::format("{}-link-id", side));
  if (given.empty() && before == 0) refuse(sqoop2::kMissingKey, "The key '{}-link-name' is missing.", side);
  const auto link = contents.links.find(given.empty() ? before : parse_integer<int64_t>(given).value_or(0));
  if (link == contents.links.end()) refuse(sqoop2::kNoSuchEntity, "There is no link with the id {:.255}.", given);
  return *link->second;
}

Json save_job(Service& service, const Request& request) {
  const Json body = parse_body(request);
  const Json& json = sqoop2::only_entity(body, "job");
  const std::scoped_lock lock(service.changes);
  if (!request.arguments.empty()) service.scheduler.require_idle(job_in_path(*service.repository.contents(), request));
  // Only now is it sure to have the position of the last run.
  const auto contents = service.repository.contents();
  const Job* old = request.arguments.empty() ? nullptr : &job_in_path(*contents, request);
  const Link& from = link_of_job(*contents, json, "from", old != nullptr ? old->from_link : 0);
  const Link& to = link_of_job(*contents, json, "to", old != nullptr ? old->to_link : 0);
  sqoop2::JobProblems problems;
  Job job = job_from_json(json, from, to, problems);
  stamp_entity(job, old, contents->job_named(job.name), request, problems.front());
  check_job(job, from.connector, to.connector, problems);
  if (!first_error_of(problems).empty()) return validation_json(problems);
  service.repository.save(job);
  service.repository.dismiss_doubt(job.id);
  return saved_json(request, "job", job, problems);
}

Json delete_link(Service& service, const Request& request) {
  const std::scoped_lock lock(service.changes);
  const Link link = link_in_path(*service.repository.contents(), request);
  service.repository.remove(link);
  log_change(request, "deleted", "link", link);
  return Json::object();
}

Json delete_job(Service& service, const Request& request) {
  const std::scoped_lock lock(service.changes);
  const Job job = job_in_path(*service.repository.contents(), request);
  service.scheduler.require_idle(job);
  service.repository.remove(job);
  service.scheduler.forget(job.id);
  log_change(request, "deleted", "job", job);
  return Json::object();
}

template <auto kFind, bool kEnabled>
Json set_enabled(Service& service, const Request& request) {
  const std::scoped_lock lock(service.changes);
  // A run that ends now must not move the job's position between the reading and the saving.
  service.repository.atomically([&] {
    auto entity = kFind(*service.repository.contents(), request);
    entity.enabled = kEnabled;
    service.repository.save(entity);
    log_change(request, kEnabled ? "enabled" : "disabled", std::is_same_v<decltype(entity), Job> ? "job" : "link",
               entity);
  });
  return Json::object();
}

// Sqoop's default authorization allows everything, and keeps no role or grant that it is given.
Json no_grants(Service& /*service*/, const Request& /*request*/) {
  return {{"roles", Json::array()}, {"principals", Json::array()}, {"privileges", Json::array()}};
}

constexpr auto kEntityOperations = std::to_array<Operation>({
    {"GET", "connector/all", list_connectors, "List the connectors, with their inputs", "Connectors"},
    {"GET", "connectors", list_connectors},
    {"GET", "connector/{connector}", show_connector, "Show a connector", "Connectors"},
    {"GET", "driver", show_driver, "Show the inputs that every job has", "Driver"},

    {"GET", "link/all", list_links, "List the links, or those of one connector", "Links", "", "cname"},
    {"GET", "links", list_links},
    {"GET", "link", list_links},
    {"GET", "link/{link}", show_link, "Show a link, without its secrets", "Links"},
    {"POST", "link", save_link, "Create a link", "Validation", "Links"},
    {"PUT", "link/{link}", save_link, "Update a link. Secrets that are left out stay, unless its address changes",
     "Validation", "Links"},
    {"DELETE", "link/{link}", delete_link, "Delete a link that no job uses"},
    {"PUT", "link/{link}/enable", set_enabled<link_in_path, true>, "Let a link's jobs start"},
    {"PUT", "link/{link}/disable", set_enabled<link_in_path, false>, "Keep a link's jobs from starting"},

    {"GET", "job/all", list_jobs, "List the jobs, or those of one connector", "Jobs", "", "cname"},
    {"GET", "jobs", list_jobs},
    {"GET", "job", list_jobs},
    {"GET", "job/{job}", show_job, "Show a job", "Jobs"},
    {"POST", "job", save_job, "Create a job", "Validation", "Jobs"},
    {"PUT", "job/{job}", save_job, "Update a job that is not running", "Validation", "Jobs"},
    {"DELETE", "job/{job}", delete_job, "Delete a job that is not running, with its history"},
    {"PUT", "job/{job}/enable", set_enabled<job_in_path, true>, "Let a job start"},
    {"PUT", "job/{job}/disable", set_enabled<job_in_path, false>, "Keep a job from starting"},

    {"GET", "authorization/{kind}", no_grants, "List the roles, principals or privileges, of which there are none"},
    {"POST", "authorization/roles/create", no_grants, "Has no effect, as in Sqoop without a plug-in"},
    {"DELETE", "authorization/roles/{role}", no_grants, "Has no effect, as in Sqoop without a plug-in"},
    {"PUT", "authorization/{kind}/grant", no_grants, "Has no effect, as in Sqoop without a plug-in"},
    {"PUT", "authorization/{kind}/revoke", no_grants, "Has no effect, as in Sqoop without a plug-in"},
});

}  // namespace

std::vector<Route> entity_routes(const ServiceSource& service) { return routes_of(kEntityOperations, service); }

}  // namespace ladle::server
