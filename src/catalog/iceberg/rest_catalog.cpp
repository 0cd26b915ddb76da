#include <nlohmann/json.hpp>

#include "catalog/iceberg/catalog.h"
#include "catalog/iceberg/files.h"
#include "core/error.h"
#include "core/log.h"
#include "storage/http/client.h"
#include "storage/locator/locate.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

constexpr int kTokenExpired = 419;
constexpr size_t kLongestReason = 300;
constexpr std::string_view kHeaderPrefix = "iceberg.header.";
constexpr std::string_view kDelegation = "X-Iceberg-Access-Delegation";

bool may_pass(int status) {
  return status >= 500 || status == http::kRequestTimeout || status == http::kTooManyRequests;
}
bool needs_login(int status) { return status == http::kUnauthorized || status == kTokenExpired; }

std::string header_line(std::string_view name, std::string_view value) {
  std::string line = fmt::format("{}: {}", name, value);
  if (line.contains('\n') || line.contains('\r'))
    fail(ErrorKind::kUsage, "The Iceberg catalog's header {:?} cannot hold a line break.", name);
  return line;
}

// The catalog's own errors, and OAuth's.
std::string reason_in(const std::string& body) {
  const json reply = json::parse(body, nullptr, false);
  const json& error = member(reply, "error");
  for (const json* text : {&member(error, "message"), &member(reply, "error_description"), &error}) {
    if (!text->is_string()) continue;
    const std::string message = redact(text->get<std::string>());
    const std::string line = message.substr(0, std::min(message.find('\n'), kLongestReason));
    return ": " + line.substr(0, line.find_last_not_of(". \r") + 1);
  }
  return "";
}

template <class Read>
auto reading_reply(const std::string& url, const std::string& body, Read read) {
  try {
    return read(parse_json(body));
  } catch (const json::exception& error) {
    // A parser's message quotes the reply, which may hold keys.
    const bool quotes = dynamic_cast<const json::parse_error*>(&error) != nullptr;
    fail(ErrorKind::kData, "{} does not answer as an Iceberg REST catalog does: {}.", url,
         quotes ? "its reply is no JSON" : error.what());
  }
}

void add_all(const Properties& from, Properties& to) {
  for (const auto& [name, value] : from.entries()) to.set(name, value);
}

/// Reads are repeated while the server is away.
class RestCatalog final : public Catalog {
 public:
  /// Logs in with the iceberg.* `properties`, and fetches the server's configuration.
  RestCatalog(CatalogAddress address, const Properties& properties, std::stop_token stop);

  std::optional<Table> load(const TableName& name) override;
  Table stage(const TableName& name, std::span<const Field> fields, const PartitionSpec& spec,
              const std::string& location, const Properties& properties) override;
  Verdict commit(const TableName& name, const std::string& request) override;

 private:
  void log_in();
  http::Response send(const std::string& method, const std::string& path, const std::string& body);
  /// Gives a success, or the catalog's own error with the status `expected`.
  http::Response ask(const std::string& method, const std::string& path, const std::string& body,
                     std::string_view action, int expected = 0);
  std::string refusal(std::string_view action, const http::Response& response) const;
  std::string namespace_path(std::span<const std::string> levels) const;
  std::string table_path(const TableName& name) const;
  void make_namespace(std::span<const std::string> levels);
  Table table_in(const TableName& name, const std::string& reply);

  CatalogAddress address_;
  Properties properties_;
  std::stop_token stop_;
  http::Client client_;
  std::optional<Secret> credential_;
  std::optional<Secret> token_;
  /// The server's defaults and overrides.
  Properties configuration_;
  std::string prefix_;
};

RestCatalog::RestCatalog(CatalogAddress address, const Properties& properties, std::stop_token stop)
    : Catalog(properties),
      address_(std::move(address)),
      properties_(properties),
      stop_(std::move(stop)),
      client_({.may_use_proxy = true}),
      credential_(find_secret("iceberg.credential", properties)),
      token_(find_secret("iceberg.token", properties)) {
  const std::string query = address_.warehouse.empty() ? "" : "?warehouse=" + http::percent_encode(address_.warehouse);
  reading_reply(address_.url, ask("GET", "config" + query, "", "give its configuration").body, [&](const json& reply) {
    for (const char* part : {"defaults", "overrides"}) add_all(properties_in(reply.at(part)), configuration_);
  });
  // Servers give it as it goes into a path.
  if (const std::string prefix = configuration_.get("prefix").value_or(""); !prefix.empty())
    prefix_ = http::percent_encode(prefix, "%/:") + (prefix.ends_with('/') ? "" : "/");
}

void RestCatalog::log_in() {
  const std::string credential = credential_.value_or(Secret()).reveal();
  const size_t colon = credential.find(':');
  const Secret secret(credential.substr(colon + 1));
  std::string form = fmt::format("grant_type=client_credentials&scope={}&client_secret={}",
                                 http::percent_encode(properties_.get("iceberg.scope").value_or("catalog")),
                                 Secret(http::percent_encode(secret.reveal())).reveal());
  if (colon != std::string::npos) form += "&client_id=" + http::percent_encode(credential.substr(0, colon));
  const std::string url = properties_.get("iceberg.oauth2-server-uri").value_or(address_.url + "/v1/oauth/tokens");
  const http::Response response = client_.send({.method = "POST",
                                                .url = url,
                                                .headers = {"Content-Type: application/x-www-form-urlencoded"},
                                                .body = form,
                                                .stop = stop_});
  if (!response.ok()) {
    fail(may_pass(response.status) ? ErrorKind::kTransient : ErrorKind::kUsage,
         "{} gave no token for iceberg.credential (HTTP {}){}.", url, response.status, reason_in(response.body));
  }
  token_ = reading_reply(url, response.body,
                         [](const json& reply) { return Secret(reply.at("access_token").get<std::string>()); });
}

http::Response RestCatalog::send(const std::string& method, const std::string& path, const std::string& body) {
  http::Request request{.method = method, .url = address_.url + "/v1/" + path, .body = body, .stop = stop_};
  log::debug(fmt::format("{} {}", method, request.url));
  const auto attempt = [&] {
    request.headers = {"Content-Type: application/json", "Accept: application/json"};
    if (token_)
      request.headers.push_back(header_line("Authorization", fmt::format("Bearer {}", trim(token_->reveal()))));
    if (!has_own_keys(properties_) && !properties_.get(fmt::format("{}{}", kHeaderPrefix, kDelegation)))
      request.headers.push_back(header_line(kDelegation, "vended-credentials"));
    for (const auto& [name, value] : properties_.entries()) {
      if (name.starts_with(kHeaderPrefix) && !value.empty())
        request.headers.push_back(header_line(name.substr(kHeaderPrefix.size()), value));
    }
    return client_.send(request);
  };
  if (credential_ && !token_) log_in();
  http::Response response = attempt();
  if (!credential_ || !needs_login(response.status)) return response;
  log_in();
  return attempt();
}

std::string RestCatalog::refusal(std::string_view action, const http::Response& response) const {
  const bool lacks_login = needs_login(response.status) && !token_;
  return fmt::format("The Iceberg catalog at {} did not {} (HTTP {}){}.{}", address_.url, action, response.status,
                     reason_in(response.body), lacks_login ? " Give -D iceberg.token or -D iceberg.credential." : "");
}

http::Response RestCatalog::ask(const std::string& method, const std::string& path, const std::string& body,
                                std::string_view action, int expected) {
  return patience().retry([&] {
    http::Response response = send(method, path, body);
    if (may_pass(response.status)) throw Error(ErrorKind::kTransient, refusal(action, response));
    patience().note_answer();
    // A proxy's own 404 says nothing about a table.
    const auto is_expected = [&] {
      return response.status == expected &&
             member(json::parse(response.body, nullptr, false), "error").contains("type");
    };
    if (!response.ok() && !is_expected()) throw Error(ErrorKind::kUsage, refusal(action, response));
    return response;
  });
}

std::string RestCatalog::namespace_path(std::span<const std::string> levels) const {
  const std::string separator = percent_decode(configuration_.get("namespace-separator").value_or("%1F"));
  return prefix_ + "namespaces/" + http::percent_encode(join(levels, separator));
}

std::string RestCatalog::table_path(const TableName& name) const {
  // libcurl would take a name of one or two dots for a step in the path.
  if (name.table.find_first_not_of('.') == std::string::npos)
    fail(ErrorKind::kUsage, "An Iceberg table cannot be called '{}'.", name.table);
  return namespace_path(name.levels) + "/tables/" + http::percent_encode(name.table);
}

Table RestCatalog::table_in(const TableName& name, const std::string& reply) {
  return reading_reply(address_.url, reply, [&](json result) {
    Table table(name, std::move(result.at("metadata")));
    table.storage = configuration_;
    add_all(properties_in(member(result, "config")), table.storage);
    std::map<size_t, const json*> by_length;
    for (const json& credential : member(result, "storage-credentials")) {
      const std::string prefix = credential.at("prefix");
      if ((table.location + "/").starts_with(prefix)) by_length[prefix.size()] = &credential;
    }
    if (!by_length.empty()) add_all(properties_in(by_length.rbegin()->second->at("config")), table.storage);
    if (const auto token = properties_in(member(result, "config")).get("token")) token_ = Secret(*token);
    return table;
  });
}

std::optional<Table> RestCatalog::load(const TableName& name) {
  const http::Response response = ask("GET", table_path(name), "", "load " + name.shown(), http::kNotFound);
  return response.ok() ? std::optional(table_in(name, response.body)) : std::nullopt;
}

void RestCatalog::make_namespace(std::span<const std::string> levels) {
  const std::string shown = "the namespace " + join(levels, ".");
  if (levels.empty() || ask("GET", namespace_path(levels), "", "load " + shown, http::kNotFound).ok()) return;
  make_namespace(levels.first(levels.size() - 1));
  const json request{{"namespace", std::vector(levels.begin(), levels.end())}, {"properties", json::object()}};
  if (ask("POST", prefix_ + "namespaces", request.dump(), "create " + shown, http::kConflict).ok())
    log::note(fmt::format("Created {}.", shown));
}

Table RestCatalog::stage(const TableName& name, std::span<const Field> fields, const PartitionSpec& spec,
                         const std::string& location, const Properties& properties) {
  json request{{"name", name.table},
               {"schema", schema_of(fields)},
               {"partition-spec", json_of(spec)},
               {"stage-create", true},
               {"properties", properties.entries()}};
  request["properties"]["format-version"] = "2";
  if (!location.empty()) request["location"] = location;
  std::string body;
  try {
    body = request.dump();
    json(name.levels).dump();  // Only to see whether it throws.
  } catch (const json::type_error&) {
    fail(ErrorKind::kUsage, "The names and properties of an Iceberg table must be UTF-8.");
  }
  make_namespace(name.levels);
  const http::Response response =
      ask("POST", namespace_path(name.levels) + "/tables", body, "create " + name.shown(), http::kConflict);
  if (!response.ok()) throw Error(ErrorKind::kTransient, refusal("create " + name.shown(), response));
  Table table = table_in(name, response.body);
  table.is_staged = true;
  return table;
}

Verdict RestCatalog::commit(const TableName& name, const std::string& request) {
  using enum Verdict::Outcome;
  stop_ = {};
  try {
    const http::Response response = send("POST", table_path(name), request);
    if (response.ok()) return {.outcome = kCommitted};
    const std::string reason = refusal("commit to " + name.shown(), response);
    if (response.status == http::kConflict || response.status == http::kTooManyRequests) return {kConflict, reason};
    return {may_pass(response.status) ? kUnknown : kRefused, reason};
  } catch (const Error& error) {
    return {kUnknown, error.what()};
  }
}

}  // namespace

std::unique_ptr<Catalog> open_rest_catalog(const CatalogAddress& address, const Properties& properties,
                                           const std::stop_token& stop) {
  return std::make_unique<RestCatalog>(address, properties, stop);
}

}  // namespace ladle::iceberg
