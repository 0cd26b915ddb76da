#include "option/database.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <sstream>

#include "core/error.h"
#include "core/java_text.h"
#include "core/log.h"
#include "db/drivers/drivers.h"
#include "db/jdbc/vendor.h"
#include "engine/pack.h"
#include "option/oraoop.h"
#include "option/url_parameters.h"
#include "security/credential_store.h"
#include "security/password_file.h"
#include "storage/local.h"
#include "types/zone.h"

namespace ladle {
namespace {

constexpr int64_t kLargestFetch = 1'000'000;

bool goes_through_jdbc(const Arguments& arguments) {
  const std::string url = arguments.text("connect");
  return trim(url).starts_with("jdbc:") &&
         (!db::engine_of(url) || arguments.text("connection-manager").ends_with(".GenericJdbcManager"));
}

void add_parameters(const std::string& path, db::Url& url) {
  const Properties parameters = parse_java_properties(read_local_file(path));
  for (const auto& [name, value] : parameters.entries()) url.set_parameter(name, value);
}

}  // namespace

void check_password_options(const Arguments& arguments) {
  const int sources = static_cast<int>(arguments.has("password") || arguments.has("P")) +
                      static_cast<int>(arguments.has("password-file")) +
                      static_cast<int>(arguments.has("password-alias"));
  if (sources > 1)
    fail(ErrorKind::kUsage,
         "Give the password in one way only: --password or -P, --password-file, or --password-alias.");
}

Properties java_properties(const Properties& hadoop) {
  std::string options;
  for (const char* variable : {"JAVA_TOOL_OPTIONS", "HADOOP_OPTS", "HADOOP_CLIENT_OPTS"}) {
    if (const char* value = std::getenv(variable)) options += fmt::format(" {}", value);
  }
  for (const char* property : {"mapred.child.java.opts", "mapred.map.child.java.opts", "mapreduce.map.java.opts"}) {
    options += " " + hadoop.get(property).value_or("");
  }
  Properties properties;
  std::istringstream words(replace_all(replace_all(options, "\"", ""), "'", ""));
  for (std::string word; words >> word;) {
    const size_t equals = word.find('=');
    if (word.starts_with("-D") && equals != std::string::npos && equals > 2)
      properties.set(word.substr(2, equals - 2), word.substr(equals + 1));
  }
  return properties;
}

void add_jvm_settings(const Properties& hadoop, db::JdbcSettings& settings) {
  settings.system_properties = java_properties(hadoop);
  for (const std::string& jar : split(hadoop.get("tmpjars").value_or(""), ',')) {
    if (!jar.empty()) settings.jars.push_back(jar.starts_with("file:") ? jar.substr(5) : jar);
  }
}

std::optional<std::string_view> jdbc_vendor(const Arguments& arguments) {
  if (!goes_through_jdbc(arguments)) return std::nullopt;
  return db::jdbc::vendor_of(database_url(arguments).jdbc).name;
}

db::Url database_url(const Arguments& arguments) {
  if (!goes_through_jdbc(arguments)) return db::parse_url(arguments.text("connect"));
  db::Url url = db::jdbc_url(arguments.text("connect"));
  url.jdbc.driver = arguments.text("driver");
  url.jdbc.manager = arguments.text("connection-manager");
  url.jdbc.fetch_size =
      static_cast<int>(std::clamp<int64_t>(arguments.integer("fetch-size").value_or(0), 0, kLargestFetch));
  add_jvm_settings(arguments.properties(), url.jdbc);
  apply_oraoop(arguments, url.jdbc);
  return url;
}

db::Url url_with_parameters(const Arguments& arguments) {
  db::Url url = database_url(arguments);
  // A pipe can be read only once.
  if (const auto path = arguments.value("connection-param-file"); path && std::filesystem::is_regular_file(*path))
    add_parameters(*path, url);
  return url;
}

void check_connection_options(const Arguments& arguments) {
  if (!arguments.has("connect")) fail(ErrorKind::kUsage, "Error: Required argument --connect is missing.");
  // A JDBC driver's URL is its own to judge.
  const std::string url = arguments.text("connect");
  if (db::engine_of(url) || !url.starts_with("jdbc:")) db::parse_url(url);
  extra_options(arguments);
}

std::optional<Secret> read_password(const Arguments& arguments) {
  if (arguments.has("P")) {
    static const std::optional<Secret> typed = ask_for_password();
    return typed;
  }
  if (const auto path = arguments.value("password-file")) {
    // It may be a pipe, and both ends of a job may need it.
    static std::map<std::string, Secret> read;
    if (!read.contains(*path)) read.emplace(*path, read_password_file(*path, arguments.properties()));
    return read.at(*path);
  }
  if (const auto alias = arguments.value("password-alias"))
    return read_credential(*alias, fmt::format("'{}'", *alias), arguments.properties());
  if (arguments.has("password") && arguments.as_sqoop() && log::style() == log::Style::kSqoop) {
    static std::once_flag warned;
    std::call_once(warned, log::warning,
                   "Setting your password on the command-line is insecure. Consider using -P instead.");
  }
  return arguments.value("password").transform([](const std::string& text) { return Secret(text); });
}

db::ConnectOptions connect_options(const Arguments& arguments) {
  const ExtraOptions extra = extra_options(arguments);
  db::ConnectOptions options{.url = database_url(arguments),
                             .client_zone = sqoop_zone(arguments),
                             .independent_readers = arguments.text("snapshot") == "none",
                             .holds_locks = arguments.text("lock-policy") == "hold",
                             .as_sqoop = arguments.as_sqoop()};
  db::Url& url = options.url;
  url.jdbc.table_hints = extra.table_hints;
  url.jdbc.identity_insert = extra.identity_insert;
  if (const auto packed = arguments.value("parameters")) {
    for (const auto& [name, value] : unpack<Properties::Entries>({*packed})) url.set_parameter(name, value);
  }
  if (const auto user = arguments.value("username")) url.user = *user;
  if (const auto password = read_password(arguments)) url.password = password;
  if (const auto path = arguments.value("connection-param-file")) add_parameters(*path, url);
  if (const auto follow_sqoop = db::driver_of(url).follow_sqoop) {
    const bool accepts_losses = allows_what_sqoop_did(parse_allowed_losses(arguments.text("allow-loss")));
    follow_sqoop(url, {.has_its_defaults = arguments.as_sqoop(),
                       .is_generic = arguments.has("driver") && !arguments.has("connection-manager"),
                       .imports_table_as_it_did = accepts_losses && !arguments.has("query")});
  }
  options.connectors_zone = connectors_zone(arguments, url, options.client_zone);
  return options;
}

// Sqoop's Oracle connector set it for itself.
std::string sqoop_zone(const Arguments& arguments) {
  const Properties& properties = arguments.properties();
  if (jdbc_vendor(arguments) == db::jdbc::kOracle) return properties.get("oracle.sessionTimeZone").value_or("GMT");
  return java_properties(properties).get("user.timezone").value_or(Zone::local_name());
}

ExtraOptions extra_options(const Arguments& arguments) {
  const std::vector<std::string>& extra = arguments.extra();
  const auto engine = db::engine_of(arguments.text("connect"));
  const bool takes_schema = !engine || db::driver_of({.engine = *engine}).takes_schema;
  const bool sql_server = jdbc_vendor(arguments) == db::jdbc::kSqlServer;
  ExtraOptions options;
  for (size_t i = 0; i < extra.size(); ++i) {
    const std::string name = extra[i].substr(0, extra[i].find('='));
    const auto is = [&](const std::string& option) { return name == "--" + option || name == "-" + option; };
    const auto value = [&] {
      if (name == extra[i] && i + 1 == extra.size())
        fail(ErrorKind::kUsage, "Missing argument for option: {}", name.substr(name.find_first_not_of('-')));
      return name == extra[i] ? extra[++i] : extra[i].substr(name.size() + 1);
    };
    if (takes_schema && is("schema")) {
      options.schema = value();
    } else if (sql_server && is("table-hints")) {
      options.table_hints = value();
    } else if (sql_server && is("identity-insert")) {
      options.identity_insert = true;
    } else if (name.starts_with("--") && name != "--") {
      options.ignored.push_back(fmt::format("{} (after --)", name));
    }
  }
  return options;
}

std::string schema_option(const Arguments& arguments) {
  ExtraOptions options = extra_options(arguments);
  if (!options.ignored.empty()) log::warning(fmt::format("These have no effect: {}.", join(options.ignored, ", ")));
  return std::move(options.schema);
}

}  // namespace ladle
