#include <algorithm>
#include <chrono>
#include <thread>

#include "catalog/hive/session.h"
#include "catalog/hive/thrift.h"
#include "core/error.h"
#include "core/log.h"
#include "storage/http/trust_store.h"

namespace ladle::hive {
namespace {

using thrift::Value;
using enum Value::Type;

// The numbers of TCLIService's fields and constants are given where they are used, with their names.
// The first version with results by column. A server refuses one that is newer than itself.
constexpr int kProtocolV6 = 5;
constexpr int64_t kFetchRows = 4096;
enum OperationState : uint8_t { kInitialized = 0, kRunning = 1, kFinished = 2, kPending = 7 };

Properties parameters_of(std::string_view text) {
  Properties parameters;
  for (const std::string& item : split(text, ';')) {
    const size_t equals = item.find('=');
    if (equals != std::string::npos) parameters.set(item.substr(0, equals), item.substr(equals + 1));
  }
  return parameters;
}

// All but the address.
Endpoint endpoint_of(const Properties& given) {
  const auto text = [&](std::string_view name) { return given.get(name).value_or(""); };
  const auto either = [&](std::string_view name, std::string_view old_name) {
    return given.get(name).value_or(text(old_name));
  };
  Endpoint endpoint{.title = "HiveServer2",
                    .tls = given.flag("ssl"),
                    .login = given.get("principal") ? Login::kKerberos : Login::kPassword,
                    .user = text("user"),
                    .password = Secret(text("password")),
                    .principal = text("principal")};
  if (equal_ignoring_case(text("auth"), "noSasl")) endpoint.login = Login::kNone;
  if (equal_ignoring_case(text("auth"), "delegationToken")) endpoint.login = Login::kToken;
  if (equal_ignoring_case(either("transportMode", "hive.server2.transport.mode"), "http")) {
    const std::string path = either("httpPath", "hive.server2.thrift.http.path");
    endpoint.http_path = path.starts_with('/') ? path : "/" + path;
  }
  const Secret store_password(text("trustStorePassword"));
  if (endpoint.tls && given.get("sslTrustStore"))
    endpoint.authorities = http::read_trust_store(text("sslTrustStore"), store_password);
  const std::string protection = either("saslQop", "sasl.qop");
  if (protection == "auth-int") endpoint.least_protection = 1;
  if (protection == "auth-conf") endpoint.least_protection = 2;
  return endpoint;
}

std::string reason_of(const Value& message) {
  constexpr size_t kLongest = 600;
  return message.text().substr(0, std::min(message.text().find('\n'), kLongest));
}

std::vector<Row> rows_of(const Value& row_set) {
  std::vector<Row> rows;
  for (const Value& column : row_set[3].items()) {
    const Value& strings = column.items().at(0);  // A union, of which any other member's values come out empty.
    const std::vector<Value>& values = strings[1].items();
    const std::string& nulls = strings[2].text();
    rows.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const bool is_null = i / 8 < nulls.size() && ((nulls[i / 8] >> (i % 8)) & 1) != 0;
      rows[i].push_back(is_null ? std::nullopt : std::optional(values[i].text()));
    }
  }
  return rows;
}

class Server final : public Session {
 public:
  Server(const Endpoint& endpoint, const Properties& settings, const std::stop_token& stop) : client_(endpoint, stop) {
    const bool is_known = endpoint.login == Login::kKerberos || endpoint.login == Login::kToken;
    const Value user = is_known ? Value() : Value::string(endpoint.user);
    session_ = call("OpenSession", {{1, Value::of(kI32, kProtocolV6)}, {2, user}, {4, Value::map(settings)}})[3];
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override { close("CloseSession", session_); }

  void run(std::span<const std::string> statements, const RowsHandler& handler) override {
    for (const std::string& statement : statements) {
      log::debug("Hive: " + statement);
      const Value operation =
          call("ExecuteStatement", {{1, session_}, {2, Value::string(statement)}, {4, Value::flag(true)}})[2];
      await(operation);
      while (handler && &statement == &statements.back()) {
        const Value fetched =
            call("FetchResults", {{1, operation}, {2, Value::of(kI32, 0)}, {3, Value::of(kI64, kFetchRows)}});
        std::vector<Row> rows = rows_of(fetched[3]);
        if (rows.empty()) break;
        handler(std::move(rows));
      }
      close("CloseOperation", operation);
    }
  }

 private:
  // Each call takes one structure, and its reply starts with a status: 1 its code and 5 its message.
  Value call(const std::string& method, Value::Fields request) {
    Value reply = client_.call(method, {{1, Value::structure(std::move(request))}})[0];
    if (reply[1][1].number() > 2 || !reply.is_present()) fail(ErrorKind::kUsage, "Hive: {}", reason_of(reply[1][5]));
    return reply;
  }

  void await(const Value& operation) {
    // Most servers hold each question back until there is news.
    for (std::chrono::milliseconds pause(1);; pause = std::min(2 * pause, std::chrono::milliseconds(250))) {
      const Value status = call("GetOperationStatus", {{1, operation}});
      const int64_t state = status[2].number();
      if (state == kFinished) return;
      if (state != kInitialized && state != kRunning && state != kPending)
        fail(ErrorKind::kUsage, "Hive: {}", status[5].text().empty() ? "It was cancelled." : reason_of(status[5]));
      std::this_thread::sleep_for(pause);
    }
  }

  // What has been done stays done, so a failure here is nobody's concern.
  void close(const std::string& method, const Value& handle) noexcept {
    try {
      call(method, {{1, handle}});
    } catch (const std::exception& error) {
      log::debug(error.what());
    }
  }

  thrift::Client client_;
  Value session_;
};

}  // namespace

ServerUrl parse_server_url(std::string_view url) {
  constexpr std::string_view kScheme = "jdbc:hive2://";
  if (!url.starts_with(kScheme))
    fail(ErrorKind::kUsage, "--hs2-url takes a URL such as jdbc:hive2://HOST:10000/DATABASE.");
  url.remove_prefix(kScheme.size());
  const auto take_until = [&](std::string_view ends) {
    const std::string_view part = url.substr(0, url.find_first_of(ends));
    url.remove_prefix(part.size());
    return part;
  };
  const std::string_view addresses = take_until("/;?#");
  const std::string_view path = take_until(";?#");
  Properties given = parameters_of(take_until("?#"));
  const std::string_view query = take_until("#");

  ServerUrl parsed{.database = lower(path.substr(path.empty() ? 0 : 1))};
  const Properties settings = parameters_of(query.substr(query.empty() ? 0 : 1));
  for (const auto& [name, value] : settings.entries()) {
    if (name.starts_with("hive.server2.")) {
      given.set(name, value);
    } else {
      parsed.settings.set("set:hiveconf:" + name, value);
    }
  }
  if (const auto other = given.get("hive.server2.proxy.user")) parsed.settings.set("hive.server2.proxy.user", *other);
  const std::string login = lower(given.get("auth").value_or(""));
  parsed.needs_driver = given.get("serviceDiscoveryMode") || given.flag("twoWay") || addresses.empty() ||
                        login == "browser" || login == "jwt";
  const Endpoint common = endpoint_of(given);
  for (const std::string& address : split(addresses, ',')) {
    Endpoint& endpoint = parsed.endpoints.emplace_back(common);
    endpoint.port = 10'000;
    set_address(address, endpoint);
  }
  return parsed;
}

std::unique_ptr<Session> open_server(const ServerUrl& url, const std::stop_token& stop) {
  return first_to_answer(
      url.endpoints, [&](const Endpoint& endpoint) { return std::make_unique<Server>(endpoint, url.settings, stop); });
}

}  // namespace ladle::hive
