#include "catalog/hive/access.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/environment.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs/tokens.h"
#include "storage/http/trust_store.h"

namespace ladle::hive {
namespace {

constexpr std::array kClientSettings = {"hive.metastore.client.factory.class", "hive.imetastoreclient.factory.class",
                                        "hive.metastore.client.impl", "metastore.client.impl"};
constexpr std::string_view kServerTokens = "hiveserver2ClientToken";

std::string variable(const char* name) { return nonempty_variable(name).value_or(""); }

Properties site_properties(const std::string& home, const Properties& given) {
  Properties site;
  for (const std::string& folder : {variable("HIVE_CONF_DIR"), home.empty() ? "" : home + "/conf",
                                    sqoop_conf_directory(), hadoop_conf_directory(), std::string("/etc/hive/conf")}) {
    if (folder.empty() || !std::filesystem::exists(folder + "/hive-site.xml")) continue;
    load_hadoop_xml(folder + "/hive-site.xml", site);
    break;
  }
  for (const auto& [name, value] : given.entries()) site.set(name, value);
  return site;
}

std::string setting(const Properties& site, const std::string& name, std::string_view absent = "") {
  return hadoop_value(site, name).value_or(std::string(absent));
}

// Empty unless the site names the host. 0.0.0.0 says only that the server listens everywhere.
std::string url_in(const Properties& site) {
  const auto server = [&](const std::string& name, std::string_view absent = "") {
    return setting(site, "hive.server2." + name, absent);
  };
  const std::string host = server("thrift.bind.host");
  if (host.empty() || host == "0.0.0.0") return "";
  const bool http = equal_ignoring_case(server("transport.mode"), "http");
  std::string url = fmt::format("jdbc:hive2://{}:{}/", host,
                                http ? server("thrift.http.port", "10001") : server("thrift.port", "10000"));
  if (http) url += ";transportMode=http;httpPath=" + server("thrift.http.path", "cliservice");
  if (site.flag("hive.server2.use.SSL")) url += ";ssl=true";
  const std::string login = lower(server("authentication"));
  if (login == "nosasl") url += ";auth=noSasl";
  if (login == "kerberos") url += ";principal=" + server("authentication.kerberos.principal");
  return url;
}

// Amazon's Glue and its like take the place of the metastore's client, and so of any address that is still in the file.
bool has_another_catalog(const Properties& site) {
  return std::ranges::any_of(kClientSettings, [&](const char* name) {
    const std::string client = setting(site, name);
    return !client.empty() && !client.starts_with("org.apache.hadoop.hive.");
  });
}

// Oozie gives an action tokens in place of a ticket. Those of HiveServer2 and of the metastore differ in their service.
void use_any_token(Endpoint& endpoint, const std::function<bool(const std::string& service)>& is_for_it) {
  for (const hdfs::Token& token : hdfs::given_tokens()) {
    if (token.kind != "HIVE_DELEGATION_TOKEN" || !is_for_it(token.service)) continue;
    endpoint.login = Login::kToken;
    endpoint.user = token.owner();
    endpoint.token = token;
    return;
  }
}

std::vector<Endpoint> metastores_in(const Properties& site) {
  if (has_another_catalog(site)) return {};
  const auto metastore = [&](const std::string& name) {
    return setting(site, "hive.metastore." + name, setting(site, "metastore." + name));
  };
  const auto is_set = [&](const std::string& name) { return is_java_true(metastore(name)); };
  Endpoint common{.title = "the Hive metastore",
                  .port = 9083,
                  .tls = is_set("use.SSL"),
                  .login = is_set("sasl.enabled") ? Login::kKerberos : Login::kNone,
                  .user = hadoop_user(),
                  .principal = metastore("kerberos.principal")};
  if (common.login == Login::kKerberos) {
    use_any_token(common, [signature = metastore("token.signature")](const std::string& service) {
      return signature.empty() ? service != kServerTokens : service == signature;
    });
  }
  if (common.tls && !metastore("truststore.path").empty())
    common.authorities = http::read_trust_store(metastore("truststore.path"), Secret(metastore("truststore.password")));
  std::vector<Endpoint> endpoints;
  for (const std::string& item : split(setting(site, "hive.metastore.uris", metastore("thrift.uris")), ',')) {
    constexpr std::string_view kScheme = "thrift://";
    const std::string_view uri = trim(item);
    if (!uri.starts_with(kScheme))
      fail(ErrorKind::kUsage, "hive.metastore.uris takes thrift://HOST:PORT, not '{}'.", uri);
    set_address(uri.substr(0, uri.find('/', kScheme.size())).substr(kScheme.size()), endpoints.emplace_back(common));
  }
  return endpoints;
}

std::optional<std::string> find_program(std::string_view name, const std::string& home) {
  std::vector<std::string> folders = split(variable("PATH"), ':');
  if (!home.empty()) folders.insert(folders.begin(), home + "/bin");
  for (const std::string& folder : folders) {
    std::string path = child_of(folder, name);
    if (!folder.empty() && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace

Access::Access(const AccessOptions& options, const Properties& given) : has_given_url_(!options.url.empty()) {
  const std::string home = options.hive_home.empty() ? variable("HIVE_HOME") : options.hive_home;
  site_ = site_properties(home, given);
  metastores_ = metastores_in(site_);
  const std::string url = has_given_url_ ? options.url : url_in(site_);
  std::optional<std::string> beeline = find_program("beeline", home);
  // Sqoop ran hive, and beeline has a server to go to only where the site gives it one.
  if (const auto path = find_program("hive", home).or_else([&] { return beeline; }); path && !has_given_url_)
    program_ = {.path = *path};
  if (url.empty()) return;
  ServerUrl server = parse_server_url(url);
  if (!server.database.empty()) database_ = server.database;
  if (server.needs_driver) {
    if (!beeline) {
      fail(ErrorKind::kUsage,
           "This --hs2-url finds its server or logs in by means that only Hive's own driver has. Name the server in "
           "it, or put beeline on PATH.");
    }
    program_ = {.path = *beeline, .url = url, .user = options.user, .password = options.password};
    return;
  }
  for (Endpoint& endpoint : server.endpoints) {
    if (!options.user.empty()) endpoint.user = options.user;
    if (endpoint.user.empty()) endpoint.user = hadoop_user();
    if (options.password) endpoint.password = *options.password;
    // A server that checks no password still wants one.
    if (endpoint.password.reveal().empty()) endpoint.password = Secret("anonymous");
    endpoint.keytab = options.keytab;
    if (endpoint.login == Login::kToken || (endpoint.login == Login::kKerberos && options.keytab.empty()))
      use_any_token(endpoint, [](const std::string& service) { return service == kServerTokens; });
  }
  server_ = std::move(server);
}

std::optional<std::string> Access::site_setting(const std::string& name) const { return hadoop_value(site_, name); }

std::vector<Way> Access::ways(bool prefers_metastore) const {
  std::vector<Way> ways;
  if (server_) ways.push_back(Way::kServer);
  // A URL that the user gave also says as whom the statements are to run.
  if (!metastores_.empty() && (prefers_metastore || !has_given_url_))
    ways.insert(prefers_metastore ? ways.begin() : ways.end(), Way::kMetastore);
  if (program_) ways.push_back(Way::kProgram);
  return ways;
}

std::string Access::shown(Way way) const {
  if (way == Way::kProgram) return program_.value_or(Program()).path;
  return (way == Way::kServer && server_ ? server_->endpoints : metastores_).front().shown();
}

std::unique_ptr<SqlCatalog> Access::open_sql(Way way, const std::stop_token& stop) const {
  return std::make_unique<SqlCatalog>(way == Way::kServer && server_ ? open_server(*server_, stop)
                                                                     : open_program(program_.value_or(Program())));
}

std::unique_ptr<Metastore> Access::open_metastore(const std::stop_token& stop) const {
  return first_to_answer(metastores_,
                         [&](const Endpoint& endpoint) { return std::make_unique<Metastore>(endpoint, stop); });
}

}  // namespace ladle::hive
