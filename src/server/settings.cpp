#include "server/settings.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <cstdio>

#include "core/environment.h"
#include "core/error.h"
#include "core/home.h"
#include "core/scoped.h"

namespace ladle::server {
namespace {

constexpr int kLastPort = 65'535;
constexpr int kMostConcurrency = 256;
constexpr std::string_view kStorePrefix = "ladle.server.store.";

std::string sqoop_key(std::string_view name) { return fmt::format("{}{}", kSqoopPrefix, name); }

std::string setting(const Properties& properties, const std::string& name) {
  return std::string(trim(properties.get(name).value_or("")));
}

std::vector<std::string> listed_setting(const Properties& properties, const std::string& name, char separator) {
  std::vector<std::string> items;
  for (const std::string& item : split(setting(properties, name), separator)) items.push_back(lower(trim(item)));
  return items;
}

int number_up_to(std::string_view name, std::string_view text, int most) {
  const int number = parse_integer<int>(text).value_or(0);
  if (number < 1 || number > most) fail(ErrorKind::kUsage, "{} must be from 1 to {}, not '{}'.", name, most, text);
  return number;
}

bool is_loopback(const std::string& address) {
  if (in_addr four{}; inet_pton(AF_INET, address.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == 127;
  in6_addr six{};
  return inet_pton(AF_INET6, address.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

Secret generated_password(const std::string& command) {
  FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): the setting is a shell command.
  std::array<char, 4096> line{};
  const bool printed = output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr;
  if ((output != nullptr && pclose(output) != 0) || !printed)
    fail(ErrorKind::kUsage, "The command of {} gave no password.",
         sqoop_key("security.tls.keystore_password_generator"));
  return Secret(std::string(trim(line.data())));
}

TlsSettings tls_settings(const Properties& properties) {
  TlsSettings tls{.key_store = setting(properties, sqoop_key("security.tls.keystore")),
                  .key_file = setting(properties, "ladle.server.tls.key"),
                  .password = Secret(setting(properties, sqoop_key("security.tls.keystore_password")))};
  if (tls.key_store.empty()) fail(ErrorKind::kUsage, "TLS needs {}.", sqoop_key("security.tls.keystore"));
  const std::string generator = setting(properties, sqoop_key("security.tls.keystore_password_generator"));
  if (tls.password.reveal().empty() && !generator.empty()) tls.password = generated_password(generator);
  return tls;
}

std::string canonical_host_name() {
  const std::string name = host_name();
  const addrinfo wanted{.ai_flags = AI_CANONNAME};
  Handle<addrinfo, freeaddrinfo> found;
  const bool is_known = getaddrinfo(name.c_str(), nullptr, &wanted, std::out_ptr(found)) == 0;
  return lower(is_known ? found->ai_canonname : name);
}

KerberosSettings kerberos_settings(const Properties& properties) {
  const std::string prefix = sqoop_key("security.authentication.kerberos.");
  KerberosSettings kerberos{.http_principal = setting(properties, prefix + "http.principal"),
                            .http_keytab = setting(properties, prefix + "http.keytab"),
                            .own_keytab = setting(properties, prefix + "keytab")};
  if (kerberos.http_principal.empty() || kerberos.http_keytab.empty())
    fail(ErrorKind::kUsage, "KERBEROS needs {0}http.principal and {0}http.keytab.", prefix);
  if (kerberos.http_principal.contains("_HOST"))
    kerberos.http_principal = replace_all(kerberos.http_principal, "_HOST", canonical_host_name());
  return kerberos;
}

void take_security(const Properties& properties, Settings& settings) {
  const std::string type_key = sqoop_key("security.authentication.type");
  const std::string type = setting(properties, type_key);
  settings.trusts_names = equal_ignoring_case(type, "SIMPLE");
  if (equal_ignoring_case(type, "KERBEROS")) settings.kerberos = kerberos_settings(properties);
  if (!type.empty() && !settings.trusts_names && !settings.kerberos)
    fail(ErrorKind::kUsage, "{} can only be SIMPLE or KERBEROS, not '{}'. Without it, clients log in with a token.",
         type_key, type);
  if (properties.flag(sqoop_key("security.authentication.anonymous"), true)) {
    settings.anonymous_user =
        properties.get(sqoop_key("security.authentication.default.user")).value_or("sqoop.anonymous.user");
  }
  const std::string handler_key = sqoop_key("security.authorization.handler");
  if (const std::string handler = setting(properties, handler_key);
      !handler.empty() && !handler.ends_with(".DefaultAuthorizationHandler")) {
    fail(ErrorKind::kUsage, "Ladle runs no Java plug-ins, so {} would restrict nobody. Remove {}.", handler,
         handler_key);
  }
}

void take_store(const std::string& key, const std::string& value, Settings& settings) {
  const std::vector<std::string> parts = split(key.substr(kStorePrefix.size()), '.');
  if (parts.size() != 2 || parts[0].empty() || (parts[1] != "url" && parts[1] != "username" && parts[1] != "password"))
    fail(ErrorKind::kUsage, "'{0}' must be {1}NAME.url, {1}NAME.username or {1}NAME.password.", key, kStorePrefix);
  if (parts[0] == "shared" || parts[0] == "metastore")
    fail(ErrorKind::kUsage, "The name in '{}' is that of the site's own store. Choose another.", key);
  settings.stores[parts[0]][parts[1] == "url" ? "meta-connect" : "meta-" + parts[1]] = value;
}

}  // namespace

Settings settings_from(const Properties& properties, std::optional<int> port) {
  Settings settings;
  if (const auto variable = nonempty_variable("SQOOP_HTTP_PORT"); !port && variable)
    port = number_up_to("SQOOP_HTTP_PORT", *variable, kLastPort);
  if (const std::string key = sqoop_key("jetty.port"); !port && !setting(properties, key).empty())
    port = number_up_to(key, setting(properties, key), kLastPort);
  settings.port = port.value_or(settings.port);

  if (const std::string address = lower(setting(properties, "ladle.server.address"));
      !address.empty() && address != "localhost")
    settings.address = address;
  if (properties.flag(sqoop_key("security.tls.enabled"))) {
    settings.tls = tls_settings(properties);
  } else if (!is_loopback(settings.address)) {
    fail(ErrorKind::kUsage, "Listening on {} needs TLS, or passwords would cross the network in clear. Set {} and {}.",
         settings.address, sqoop_key("security.tls.enabled"), sqoop_key("security.tls.keystore"));
  }
  settings.hosts = listed_setting(properties, "ladle.server.hosts", ',');
  take_security(properties, settings);

  if (const std::string key = "ladle.server.concurrency"; !setting(properties, key).empty())
    settings.concurrency = number_up_to(key, setting(properties, key), kMostConcurrency);
  settings.history_age = std::max<int64_t>(properties.integer(sqoop_key("submission.purge.threshold")).value_or(0), 0);
  settings.disabled_connectors = listed_setting(properties, sqoop_key("connector.blacklist"), ':');
  for (const auto& [name, value] : properties.entries()) {
    if (name.starts_with(kStorePrefix)) {
      take_store(name, value, settings);
    } else if (!name.starts_with(kSqoopPrefix)) {
      settings.properties.set(name, value);
    }
  }
  for (const auto& [name, store] : settings.stores) {
    if (!store.contains("meta-connect")) fail(ErrorKind::kUsage, "{}{}.url is missing.", kStorePrefix, name);
  }
  return settings;
}

}  // namespace ladle::server
