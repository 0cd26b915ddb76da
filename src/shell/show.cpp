#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "core/version.h"
#include "core/visible_text.h"
#include "shell/display.h"
#include "shell/session.h"

namespace ladle::shell {
namespace {

// Sqoop printed the usage if no part was asked for.
bool wants(const Statement& statement, std::string_view part) {
  return statement.options.empty() || statement.has("all") || statement.has(part);
}

void show_server(const Api& api, const Statement& statement) {
  if (wants(statement, "host")) say(fmt::format("Server host: {}\n", api.address().host));
  if (wants(statement, "port")) say(fmt::format("Server port: {}\n", api.address().port));
  if (wants(statement, "webapp")) say(fmt::format("Server webapp: {}\n", api.webapp()));
}

void show_version(Api& api, const Statement& statement) {
  if (wants(statement, "client")) {
    say(fmt::format("client version:\n  Sqoop 1.99.7 source revision ladle-{0} \n  Compiled by Ladle {0} on Linux\n",
                    version()));
  }
  if (!wants(statement, "server") && !wants(statement, "api")) return;
  const Json reply = api.call("GET", "version");
  const auto shown = [&](const std::string& key) { return visible(text_at(reply, key)); };
  if (wants(statement, "server")) {
    say(fmt::format("server version:\n  Sqoop {} source revision {} \n  Compiled by {} on {}\n", shown("build-version"),
                    shown("source-revision"), shown("user"), shown("build-date")));
  }
  if (wants(statement, "api"))
    say(fmt::format("API versions:\n  [{}]\n", visible(join(reply.at("api-versions").get<Cells>(), ", "))));
}

void show_options(const Session& session, const Statement& statement) {
  const auto is_asked = [&](std::string_view name) {
    return !statement.has("name") || statement.value("name") == name;
  };
  if (is_asked("verbose")) say(fmt::format("Verbose = {}\n", session.verbose));
  if (is_asked("poll-timeout")) say(fmt::format("Poll-timeout = {}\n", session.poll_timeout.count()));
  const auto name = [](Release release) { return release == Release::k1996 ? "1.99.6" : "1.99.7"; };
  if (is_asked("version")) say(fmt::format("Version = {}\n", session.release.transform(name).value_or("auto")));
}

std::string connector_text(const Json& connector) {
  std::vector<Config> configs = read_configs("link", connector.at("link-config"), connector);
  for (const auto& [direction, list] : connector.at("job-config").items())
    std::ranges::move(read_configs(lower(direction), list, connector), std::back_inserter(configs));
  const auto shown = [&](const std::string& key) { return visible(text_at(connector, key)); };
  return fmt::format("Connector with id {}:\n  Name: {}\n  Class: {}\n  Version: {}\n  Supported Directions {}\n{}",
                     shown("id"), shown("name"), shown("class"), shown("version"), directions_of(connector),
                     declaration_text(configs, connector));
}

// It has the ids unless 1.99.7 was asked for, since the commands take them.
std::string entity_table(Entity kind, const std::vector<Json>& entities, std::optional<Release> release) {
  using Cell = std::function<std::string(const Json&)>;
  const auto at = [](const std::string& key) -> Cell { return [key](const Json& each) { return text_at(each, key); }; };
  const auto end = [&](const std::string& part) -> Cell {
    if (release == Release::k1996) return at(part + "-connector-id");
    return [part](const Json& job) {
      return fmt::format("{} ({})", text_at(job, part + "-link-name"), text_at(job, part + "-connector-name"));
    };
  };
  std::vector<std::pair<std::string, Cell>> columns = {{"Id", at("id")}, {"Name", at("name")}};
  if (kind == Entity::kConnector) {
    columns.insert(columns.end(),
                   {{"Version", at("version")}, {"Class", at("class")}, {"Supported Directions", directions_of}});
  } else if (kind == Entity::kLink) {
    columns.insert(
        columns.end(),
        {{"Connector Id", at("connector-id")}, {"Connector Name", at("connector-name")}, {"Enabled", at("enabled")}});
  } else {
    columns.insert(columns.end(),
                   {{"From Connector", end("from")}, {"To Connector", end("to")}, {"Enabled", at("enabled")}});
  }
  if (release == Release::k1997 && kind != Entity::kJob)
    std::erase_if(columns, [](const auto& column) { return column.first.ends_with("Id"); });
  std::vector<Cells> rows(entities.size() + 1);
  for (const auto& [heading, cell] : columns) {
    rows[0].push_back(heading);
    for (size_t i = 0; i < entities.size(); ++i) rows[i + 1].push_back(cell(entities[i]));
  }
  return table_text(rows);
}

void show_entities(Session& session, const Statement& statement) {
  Api& api = session.api;
  const Entity kind = entity_of(statement);
  const std::string query =
      statement.has("connector") ? "?cname=" + http::percent_encode(statement.value("connector")) : "";
  std::vector<Json> entities = statement.has("name")
                                   ? std::vector<Json>(1, api.find(kind, statement.value("name")).entity)
                                   : api.list(kind, query);
  if (statement.has("direction"))
    std::erase_if(entities,
                  [&](const Json& each) { return !each.at("job-config").contains(statement.value("direction")); });
  if (!statement.has("all") && !statement.has("name") && query.empty()) {
    say(entity_table(kind, entities, session.release));
    return;
  }
  say(fmt::format("{} {}(s) to show: \n", entities.size(), statement.noun));
  for (const Json& entity : entities)
    say(kind == Entity::kConnector ? connector_text(entity) : draft_text(draft_of(api, kind, entity)));
}

void show_submissions(Session& session, const Statement& statement) {
  const Found job = statement.has("job") ? session.api.find(Entity::kJob, statement.value("job")) : Found{};
  const Release release = session.release_for(job);
  const std::string query = statement.has("job") ? "?jname=" + http::percent_encode(job.name()) : "";
  const Json submissions = session.api.call("GET", "v1/submissions/" + query).at("submissions");
  if (statement.has("detail")) {
    for (const Json& each : submissions)
      say(submission_header(each, session.api.url(), release) + submission_state(each, session.verbose));
    return;
  }
  const bool by_id = release == Release::k1996;
  std::vector<Cells> rows = {{by_id ? "Job Id" : "Job Name", "External Id", "Status", "Last Update Date"}};
  for (const Json& each : submissions) {
    rows.push_back({text_at(each, by_id ? "job" : "job-name"), text_at(each, "external-id"), text_at(each, "status"),
                    date_at(each, "last-update-date")});
  }
  say(table_text(rows));
}

}  // namespace

void run_show(Session& session, const Statement& statement) {
  if (statement.noun == "server") {
    show_server(session.api, statement);
  } else if (statement.noun == "version") {
    show_version(session.api, statement);
  } else if (statement.noun == "option") {
    show_options(session, statement);
  } else if (statement.noun == "submission") {
    show_submissions(session, statement);
  } else if (statement.noun == "driver") {
    const Json driver = session.api.call("GET", "v1/driver/");
    say(fmt::format("Driver specific options: \nPersistent id: {}\n{}", visible(text_at(driver, "id")),
                    declaration_text(read_configs("driver", driver.at("job-config"), driver), driver)));
  } else {
    show_entities(session, statement);
  }
}

}  // namespace ladle::shell
