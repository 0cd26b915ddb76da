#include "server/gate.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "server/json_body.h"
#include "storage/hadoop_config.h"

namespace ladle::server {
namespace {

constexpr size_t kLongestUser = 255;
constexpr std::string_view kBearer = "bearer ";

std::vector<std::string> path_steps(std::string_view path) {
  std::vector<std::string> steps = split(path, '/');
  std::erase(steps, "");
  return steps;
}

Properties parse_query(std::string_view text) {
  Properties query;
  for (const std::string& pair : split(text, '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    query.set(form_decode(pair.substr(0, equals)), form_decode(pair.substr(std::min(equals + 1, pair.size()))));
  }
  return query;
}

// The arguments, if the path has the pattern.
std::optional<std::vector<std::string>> match_path(const std::vector<std::string>& pattern,
                                                   const std::vector<std::string>& path) {
  if (pattern.size() != path.size()) return std::nullopt;
  std::vector<std::string> arguments;
  for (size_t i = 0; i < path.size(); ++i) {
    if (pattern[i].starts_with('{')) {
      arguments.push_back(path[i]);
    } else if (pattern[i] != path[i]) {
      return std::nullopt;
    }
  }
  return arguments;
}

}  // namespace

Gate::Gate(const Settings& settings, std::string token, std::vector<Route> routes,
           std::function<bool(const std::string&)> is_certified)
    : settings_(settings),
      token_(std::move(token)),
      owner_(hadoop_user()),
      routes_(std::move(routes)),
      is_certified_(std::move(is_certified)) {
  for (const Route& route : routes_) patterns_.push_back(path_steps(route.pattern));
  if (settings.kerberos) negotiation_.emplace(*settings.kerberos, Secret(token_), settings.tls.has_value());
}

// Hadoop's clients read only one such header.
Response Gate::demanding_login(Response response) const {
  response.status = 401;
  response.headers.emplace_back("WWW-Authenticate", negotiation_ ? "Negotiate" : "Bearer");
  return response;
}

// A page elsewhere can make its own name stand for our address, and would then count as this site.
bool Gate::is_our_host(const std::string& header) const {
  const bool is_bracketed = header.starts_with('[') && header.contains(']');
  const size_t end = std::min(is_bracketed ? header.find(']') + 1 : header.find(':'), header.size());
  if (end < header.size() && (header[end] != ':' || !parse_integer<uint16_t>(header.substr(end + 1)))) return false;
  const std::string host = lower(is_bracketed ? header.substr(1, end - 2) : header.substr(0, end));
  if (host.empty()) return false;
  return host == "localhost" || host == "127.0.0.1" || host == "::1" || host == settings_.address ||
         std::ranges::contains(settings_.hosts, host) || (is_certified_ && is_certified_(host));
}

bool Gate::is_cross_site(const RequestHead& head) const {
  if (!head.fetch_site.empty() && head.fetch_site != "same-origin" && head.fetch_site != "none") return true;
  // Behind a proxy that ends TLS, the page's scheme is not ours.
  return !head.origin.empty() && !equal_ignoring_case(head.origin, "https://" + head.host) &&
         (settings_.tls || !equal_ignoring_case(head.origin, "http://" + head.host));
}

std::optional<std::string> Gate::user_of(const RequestHead& head, const Properties& query) const {
  const std::string_view given = head.authorization;
  const bool has_token = given.size() == kBearer.size() + token_.size() &&
                         equal_ignoring_case(given.substr(0, kBearer.size()), kBearer) &&
                         CRYPTO_memcmp(&given[kBearer.size()], token_.data(), token_.size()) == 0;
  if (!has_token && !settings_.trusts_names) return std::nullopt;
  std::string user = query.get("user.name").value_or("").substr(0, kLongestUser);
  if (user.empty()) user = has_token ? owner_ : settings_.anonymous_user;
  return user.empty() ? std::nullopt : std::optional(user);
}

Response Gate::dispatch(const RequestHead& head, const std::optional<Negotiation::Login>& login,
                        const BodyReader& read_body) const {
  using sqoop2::kInvalidRequest;
  if (!is_our_host(head.host))
    return error_response(403, kInvalidRequest, "The request's Host is not this server's. See ladle.server.hosts.");

  const size_t question = std::min(head.target.find('?'), head.target.size());
  const std::vector<std::string> path = path_steps(std::string_view(head.target).substr(0, question));
  Request request{
      .method = head.method == "HEAD" ? "GET" : head.method,
      .query = parse_query(std::string_view(head.target).substr(std::min(question + 1, head.target.size())))};
  const Route* route = nullptr;
  bool has_path = false;
  for (size_t i = 0; i < routes_.size() && route == nullptr; ++i) {
    auto arguments = match_path(patterns_[i], path);
    has_path = has_path || arguments;
    // Sqoop's client asks for the OPTIONS before each request.
    if (!arguments || (routes_[i].method != request.method && request.method != "OPTIONS")) continue;
    route = &routes_[i];
    request.arguments = std::move(*arguments);
  }
  const Access access = route == nullptr ? Access::kToken : route->access;

  // A link on another site may lead to the page, which holds nothing.
  if (is_cross_site(head) && (access != Access::kPage || !head.origin.empty()))
    return error_response(403, kInvalidRequest, "Requests from other sites are refused.");
  const std::optional<std::string> user = login ? login->user : user_of(head, request.query);
  // Sqoop's client logs in at the OPTIONS of its first request, whichever that is.
  if (!user && (access == Access::kToken || (negotiation_ && request.method == "OPTIONS"))) {
    return demanding_login(error_response(
        401, kInvalidRequest,
        fmt::format("{} the token in the server's $LADLE_HOME/server.token as 'Authorization: Bearer TOKEN'.",
                    negotiation_ ? "Log in with Kerberos, or send" : "Send")));
  }
  if (route == nullptr) {
    return has_path ? error_response(405, sqoop2::kWrongMethod, "That path does not take that method.")
                    : error_response(404, kInvalidRequest, "There is no such path. /sqoop/openapi.json lists them.");
  }
  if (request.method == "OPTIONS") return json_response(Json::object());

  request.user = user.value_or("anonymous");
  if (!read_body(request, route->largest_body)) {
    return error_response(413, kInvalidRequest,
                          fmt::format("A request's body may have up to {} bytes.", with_commas(route->largest_body)));
  }
  Response response = route->handle(request);
  return user || access == Access::kPublic ? response : demanding_login(std::move(response));
}

Response Gate::answer(const RequestHead& head, const BodyReader& read_body) const {
  Response response;
  try {
    const auto login = negotiation_ ? negotiation_->log_in(head.authorization, head.cookies) : std::nullopt;
    response = dispatch(head, login, read_body);
    if (login) response.headers.append_range(login->headers);
  } catch (const std::exception&) {
    response = failure_response();
  }
  for (const auto& [name, value] : {std::pair{"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
                                    {"X-Content-Type-Options", "nosniff"},
                                    {"Cache-Control", "no-store"}}) {
    if (!std::ranges::contains(response.headers, name, &std::pair<std::string, std::string>::first))
      response.headers.emplace_back(name, value);
  }
  return response;
}

}  // namespace ladle::server
