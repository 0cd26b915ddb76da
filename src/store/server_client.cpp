#include "store/server_client.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/environment.h"
#include "core/error.h"
#include "core/home.h"
#include "core/strings.h"
#include "storage/local.h"

namespace ladle::store {
namespace {

constexpr const char* kTokenVariable = "LADLE_SERVER_TOKEN_FILE";
constexpr int kUnavailable = 503;

}  // namespace

int parse_port(std::string_view text) {
  const int port = parse_integer<uint16_t>(text).value_or(0);
  if (port == 0) fail(ErrorKind::kUsage, "'{}' is no port: give a number from 1 to 65535.", text);
  return port;
}

void ServerAddress::set_authority(const std::string& authority, int default_port) {
  const bool is_ipv6 = authority.starts_with('[');
  const size_t colon = authority.find(':', is_ipv6 ? authority.find(']') : 0);
  const std::string name = authority.substr(0, colon);
  const std::string_view signs = is_ipv6 ? "[]:." : "-._";
  const auto belongs = [&](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || signs.contains(c); };
  if (name.empty() || authority.contains('@') || !std::ranges::all_of(name, belongs))
    fail(ErrorKind::kUsage, "The server's host must be a name or an address, with no login.");
  port = colon == std::string::npos ? default_port : parse_port(authority.substr(colon + 1));
  host = name;
}

std::string ServerAddress::origin() const { return fmt::format("{}://{}:{}", tls ? "https" : "http", host, port); }

bool ServerAddress::is_loopback() const {
  in_addr number{};
  return equal_ignoring_case(host, "localhost") || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 && host.starts_with("127."));
}

ServerClient::ServerClient(ServerAddress address, std::string authorities, std::optional<Secret> token)
    : address_(std::move(address)),
      named_origin_(address_.origin()),
      given_token_(std::move(token)),
      user_(account_name()),
      http_({.authorities = authorities}),
      with_ticket_({.authorities = std::move(authorities), .login = http::Login::kNegotiate}) {
  // The name also stands for ::1, where another user's process could wait for the token on the same port.
  if (!address_.tls && equal_ignoring_case(address_.host, "localhost")) address_.host = "127.0.0.1";
}

std::string ServerClient::token_file() const {
  if (const auto named = nonempty_variable(kTokenVariable)) return *named;
  const std::string own = address_.is_loopback() && !given_token_ ? server_token_file() : "";
  return std::filesystem::exists(own) ? own : "";
}

std::optional<Secret> ServerClient::token() const {
  if (!address_.tls && !address_.is_loopback()) return std::nullopt;
  const std::string file = token_file();
  if (file.empty()) return given_token_;
  return Secret(std::string(trim(read_local_file(file))));
}

void ServerClient::fail_to_log_in() const {
  const std::string server = address_.origin();
  if (!address_.tls && !address_.is_loopback())
    fail(ErrorKind::kUsage, "{} demands a token, which is sent to another machine only over TLS.", server);
  const std::string file = token_file();
  std::string refusal = "demands a token";
  if (given_token_) refusal = "refuses the password as its token";
  if (!file.empty()) refusal = fmt::format("refuses the token in '{}'", file);
  fail(ErrorKind::kUsage, "{} {}. Set {} to a copy of that server's server.token.", server, refusal, kTokenVariable);
}

std::string ServerClient::call(const std::string& method, const std::string& path, std::string_view body,
                               const std::stop_token& stop) {
  http::Request request{.method = method,
                        .url = fmt::format("{}{}{}user.name={}", address_.origin(), path,
                                           path.contains('?') ? '&' : '?', http::percent_encode(user_)),
                        .headers = {"Content-Type: application/json"},
                        .body = body,
                        .stop = stop};
  if (const auto secret = token()) request.headers.push_back("Authorization: Bearer " + secret->reveal());
  http::Response response = http_.send(request);
  if (response.status == http::kUnauthorized && response.body.contains("Kerberos")) {
    request.headers.resize(1);
    request.url.replace(0, address_.origin().size(), named_origin_);
    response = with_ticket_.send(request);
    if (response.status == http::kUnauthorized)
      fail(ErrorKind::kUsage, "{} demands a Kerberos login, and accepted no ticket. Run kinit.", named_origin_);
  }
  if (response.status == http::kUnauthorized) fail_to_log_in();
  if (response.ok() && nlohmann::json::accept(response.body)) return std::move(response.body);

  const nlohmann::json error = nlohmann::json::parse(response.body, nullptr, false);
  if (const auto message = error.find("message"); message != error.end() && message->is_string())
    fail(response.status == kUnavailable ? ErrorKind::kTransient : ErrorKind::kUsage, "{}",
         message->get<std::string>());
  fail(ErrorKind::kUsage, "{} does not answer as a Ladle server: its reply to {} has status {}.", address_.origin(),
       path.substr(0, path.find('?')), response.status);
}

}  // namespace ladle::store
