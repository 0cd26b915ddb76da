#include "shell/api.h"

#include <algorithm>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"

namespace ladle::shell {

Api::Api()
    : address_{.port = store::parse_port(
                   nonempty_variable("SQOOP2_PORT").value_or(nonempty_variable("SQOOP_HTTP_PORT").value_or("12000"))),
               .tls = equal_ignoring_case(nonempty_variable("SQOOP2_PROTOCOL").value_or("http"), "https")},
      webapp_(nonempty_variable("SQOOP2_WEBAPP").value_or("sqoop")) {
  address_.set_authority(nonempty_variable("SQOOP2_HOST").value_or("localhost"), address_.port);
}

std::string Api::url() const { return fmt::format("{}/{}/", address_.origin(), webapp_); }

void Api::move_to(store::ServerAddress address, std::string webapp) {
  client_.reset();
  address_ = std::move(address);
  webapp_ = std::move(webapp);
}

void Api::trust(std::string authorities) {
  client_.reset();
  authorities_ = std::move(authorities);
}

Json Api::call(const std::string& method, const std::string& path, const Json& body) {
  if (!client_) client_ = std::make_unique<store::ServerClient>(address_, authorities_);
  std::string text;
  try {
    if (!body.is_null()) text = body.dump();
  } catch (const Json::type_error&) {
    fail(ErrorKind::kUsage, "Names and values must be UTF-8 text.");
  }
  return Json::parse(client_->call(method, fmt::format("/{}/{}", webapp_, path), text));
}

std::vector<Json> Api::list(Entity kind, const std::string& query) {
  const std::string_view noun = noun_of(kind);
  std::vector<Json> entities = call("GET", fmt::format("v1/{}/all{}", noun, query)).at(fmt::format("{}s", noun));
  std::ranges::stable_sort(entities, {}, [](const Json& entity) { return entity.value("id", int64_t{0}); });
  return entities;
}

Found Api::find(Entity kind, const std::string& reference) {
  const std::string_view noun = noun_of(kind);
  if (reference.empty()) fail(ErrorKind::kUsage, "The {}'s name is empty.", noun);
  // The path of that name would list them all.
  const Json found = reference == "all" ? Json() : call("GET", path_of(kind, reference)).at(fmt::format("{}s", noun));
  if (found.empty()) fail(ErrorKind::kUsage, "There is no {} '{}'.", noun, reference);
  return {.entity = found.at(0), .by_id = found.at(0).at("name") != reference};
}

std::string_view noun_of(Entity kind) {
  if (kind == Entity::kConnector) return "connector";
  return kind == Entity::kLink ? "link" : "job";
}

std::string path_element(const std::string& name) {
  // Sqoop decodes a name twice. Dots are hidden too, or the names . and .. would be steps in the path.
  return http::percent_encode(replace_all(http::percent_encode(name), ".", "%2E"));
}

std::string path_of(Entity kind, const std::string& name) {
  return fmt::format("v1/{}/{}", noun_of(kind), path_element(name));
}

std::string text_at(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return "";
  return found->is_string() ? found->get<std::string>() : found->dump();
}

}  // namespace ladle::shell
