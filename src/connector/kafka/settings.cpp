#include "connector/kafka/settings.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "connector/kafka/jaas.h"
#include "core/error.h"
#include "core/java_text.h"
#include "core/secret.h"
#include "core/secret_names.h"
#include "storage/http/client.h"
#include "storage/http/trust_store.h"
#include "storage/local.h"

namespace ladle::kafka {
namespace {

constexpr std::string_view kPropertyPrefix = "kafka.";

constexpr auto kJavaNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"max.request.size", "message.max.bytes"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
    // librdkafka has two names for each of these, and we look under one.
    {"metadata.broker.list", "bootstrap.servers"},
    {"message.timeout.ms", "delivery.timeout.ms"},
    {"compression.codec", "compression.type"},
    {"sasl.mechanisms", "sasl.mechanism"},
});

// A transaction fixes the first line. The rest are usual in a Java client's file, and mean nothing here.
constexpr std::string_view kLeftOut =
    " acks request.required.acks enable.idempotence retries max.in.flight max.in.flight.requests.per.connection"
    " key.serializer value.serializer key.deserializer value.deserializer buffer.memory max.block.ms"
    " ssl.truststore.type ssl.keystore.type ssl.protocol ssl.enabled.protocols sasl.kerberos.kinit.cmd ";

std::optional<std::string> take_setting(Properties::Entries& given, const std::string& name) {
  auto entry = given.extract(name);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

Properties::Entries given_settings(const Access& access) {
  Properties::Entries given;
  const auto add = [&](std::string_view name, const std::string& value) {
    [[maybe_unused]] const Secret hidden(is_secret_name(name) ? value : "");
    const auto* java = std::ranges::find(kJavaNames, name, [](const auto& names) { return names.first; });
    if (!kLeftOut.contains(fmt::format(" {} ", name)))
      given[std::string(java == kJavaNames.end() ? name : java->second)] = value;
  };
  if (!access.config_file.empty()) {
    const Properties file = parse_java_properties(read_local_file(access.config_file));
    for (const auto& [name, value] : file.entries()) add(name, value);
  }
  for (const auto& [name, value] : access.properties.entries()) {
    if (name.starts_with(kPropertyPrefix)) add(std::string_view(name).substr(kPropertyPrefix.size()), value);
  }
  if (!access.brokers.empty()) given["bootstrap.servers"] = access.brokers;
  return given;
}

void translate_stores(Properties::Entries& given) {
  const Secret trust_password(take_setting(given, "ssl.truststore.password").value_or(""));
  if (const auto store = take_setting(given, "ssl.truststore.location"))
    given["ssl.ca.pem"] = http::read_trust_store(*store, trust_password);
  if (const std::string system = http::system_authorities_file(); !system.empty() && !given.contains("ssl.ca.pem"))
    given.try_emplace("ssl.ca.location", system);
  if (const auto check = take_setting(given, "ssl.endpoint.identification.algorithm"))
    given["ssl.endpoint.identification.algorithm"] = check->empty() ? "none" : lower(*check);

  const auto store = take_setting(given, "ssl.keystore.location");
  if (!store) return;
  const std::string bytes = read_local_file(*store);
  if (http::is_java_store(bytes)) {
    const std::string store_password = take_setting(given, "ssl.keystore.password").value_or("");
    const Secret password(take_setting(given, "ssl.key.password").value_or(store_password));
    const http::Identity identity = http::identity_in_java_store(bytes, *store, password);
    given["ssl.certificate.pem"] = identity.chain;
    given["ssl.key.pem"] = identity.key.reveal();
  } else if (bytes.contains("-----BEGIN ")) {
    given["ssl.certificate.location"] = given["ssl.key.location"] = *store;
  } else {
    given["ssl.keystore.location"] = *store;
  }
}

void translate_login(const std::string& jaas_file, Properties::Entries& given, Settings& settings) {
  settings.principal = take_setting(given, "sasl.kerberos.principal").value_or("");
  settings.keytab = take_setting(given, "sasl.kerberos.keytab").value_or("");
  // librdkafka would otherwise run kinit through a shell, and replace the user's own ticket.
  given["sasl.kerberos.min.time.before.relogin"] = "0";

  const auto text = take_setting(given, "sasl.jaas.config");
  const auto protocol = given.find("security.protocol");
  if (protocol == given.end() || !lower(protocol->second).starts_with("sasl")) return;
  std::optional<LoginModule> login;
  if (text) {
    login = parse_login_module(*text, "Kafka's setting sasl.jaas.config");
  } else if (!jaas_file.empty() && settings.keytab.empty() && !given.contains("sasl.username")) {
    login = find_client_module(read_local_file(jaas_file), fmt::format("'{}'", jaas_file));
  }
  if (!login) return;
  const auto option = [&](std::string_view name) { return login->options.get(name).value_or(""); };
  if (login->name == "Krb5LoginModule") {
    if (login->options.flag("useKeyTab")) settings.keytab = option("keyTab");
    settings.principal = option("principal");
    if (!option("serviceName").empty()) given.try_emplace("sasl.kerberos.service.name", option("serviceName"));
  } else if (login->name == "PlainLoginModule" || login->name == "ScramLoginModule") {
    given["sasl.username"] = option("username");
    given["sasl.password"] = Secret(option("password")).reveal();
  } else {
    fail(ErrorKind::kUsage,
         "Of Java's logins to Kafka, Ladle has PlainLoginModule, ScramLoginModule and Krb5LoginModule, and the "
         "settings name another.");
  }
}

bool is_broker_address(std::string_view address) {
  // Kafka's own clients take a listener's name in front, too.
  if (const size_t scheme = address.find("://"); scheme != std::string_view::npos) address.remove_prefix(scheme + 3);
  const size_t colon = address.ends_with(']') ? std::string_view::npos : address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  const std::string_view marks = host.starts_with('[') ? "[]:." : "-._";
  return !host.empty() &&
         std::ranges::all_of(host, [&](unsigned char c) { return std::isalnum(c) != 0 || marks.contains(c); }) &&
         (colon == std::string_view::npos || parse_integer<uint16_t>(address.substr(colon + 1)).value_or(0) > 0);
}

}  // namespace

void check_brokers(std::string_view brokers) {
  const std::vector<std::string> addresses = split(brokers, ',');
  if (addresses.empty() || !std::ranges::all_of(addresses, is_broker_address, trim))
    fail(ErrorKind::kUsage, "Kafka's brokers must be given as HOST:PORT, with commas between.");
}

Settings read_settings(const Access& access) {
  Properties::Entries given = given_settings(access);
  const auto brokers = take_setting(given, "bootstrap.servers");
  if (!brokers) fail(ErrorKind::kUsage, "Kafka's settings have no bootstrap.servers, so --kafka-brokers is needed.");
  check_brokers(*brokers);
  Settings settings;
  std::vector<std::string> addresses;
  for (const std::string& address : split(*brokers, ','))
    addresses.emplace_back(trim(address.contains("://") ? address.substr(address.find("://") + 3) : address));
  given["bootstrap.servers"] = join(addresses, ",");
  translate_stores(given);
  translate_login(access.jaas_file, given, settings);
  for (const auto& [name, value] : given) settings.library.set(name, value);
  return settings;
}

}  // namespace ladle::kafka
