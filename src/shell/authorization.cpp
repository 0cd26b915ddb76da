#include "core/error.h"
#include "core/strings.h"
#include "shell/display.h"
#include "shell/session.h"

namespace ladle::shell {
namespace {

void show_authorization(Api& api, const Statement& statement) {
  std::vector<std::string> parameters;
  for (const auto& [option, value] : statement.options) {
    const std::string name = option.ends_with("-type") ? replace_all(option, "-", "_") : option + "_name";
    parameters.push_back(name + "=" + http::percent_encode(value));
  }
  const std::string plural = statement.noun + "s";
  const Json reply = api.call(
      "GET", fmt::format("v1/authorization/{}{}{}", plural, parameters.empty() ? "" : "?", join(parameters, "&")));
  std::vector<Cells> rows = {{"Role Name"}};
  Cells keys = {"name"};
  if (statement.noun == "principal") {
    rows = {{"Principal Name", "Principal Type"}};
    keys = {"name", "type"};
  } else if (statement.noun == "privilege") {
    rows = {{"Action", "Resource Name", "Resource Type", "With Grant"}};
    keys = {"action", "resource-name", "resource-type", "with-grant-option"};
  }
  for (const Json& each : reply.at(plural)) {
    Cells& row = rows.emplace_back();
    for (const std::string& key : keys) row.push_back(text_at(each, key));
  }
  say(table_text(rows));
}

}  // namespace

void run_authorization(Session& session, const Statement& statement) {
  Api& api = session.api;
  if (statement.verb == "show") {
    show_authorization(api, statement);
    return;
  }
  Json body = Json::object();
  if (statement.has("role")) body["roles"].push_back({{"name", statement.value("role")}});
  if (statement.has("principal")) {
    body["principals"].push_back({{"name", statement.value("principal")}, {"type", statement.value("principal-type")}});
  }
  if (statement.has("resource")) {
    body["privileges"].push_back({{"resource-name", statement.value("resource")},
                                  {"resource-type", statement.value("resource-type")},
                                  {"action", statement.value("action")},
                                  {"with-grant-option", statement.has("with-grant")}});
  }
  const std::string path = fmt::format("v1/authorization/{}s/", statement.noun);
  if (statement.verb == "delete") {
    api.call("DELETE", path + path_element(statement.value("role")));
  } else {
    api.call(statement.verb == "create" ? "POST" : "PUT", path + statement.verb, body);
  }
  say(fmt::format("The {} was {}{}d.\n", statement.noun, statement.verb, statement.verb == "grant" ? "e" : ""));
}

}  // namespace ladle::shell
