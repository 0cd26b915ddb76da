#include "cli/job_store.h"

#include <algorithm>

#include "cli/saved_command.h"
#include "core/error.h"
#include "core/home.h"
#include "core/log.h"
#include "db/drivers/drivers.h"
#include "storage/http/trust_store.h"
#include "store/formats.h"
#include "store/remote_store.h"

namespace ladle::cli {
namespace {

constexpr std::string_view kHsqldbFile = "jdbc:hsqldb:file:";

std::optional<std::string> setting(const Arguments& arguments, std::string_view option, std::string_view property) {
  return arguments.value(option).or_else(
      [&] { return arguments.properties().get(fmt::format("sqoop.metastore.client.autoconnect.{}", property)); });
}

std::string hsqldb_path(std::string_view url) {
  const std::string path(url.substr(kHsqldbFile.size(), url.find(';') - kHsqldbFile.size()));
  return path.starts_with("~/") ? user_home() + path.substr(1) : path;
}

void add_login(const Arguments& arguments, db::Url& url) {
  if (const auto user = setting(arguments, "meta-username", "username")) url.user = *user;
  if (const auto password = setting(arguments, "meta-password", "password")) url.password = Secret(*password);
}

db::Url parse_store_url(const std::string& text, std::string_view option) {
  if (!db::engine_of(text)) {
    fail(ErrorKind::kUsage, "{} takes a PostgreSQL, MySQL or SQLite URL, and not '{}'.", option,
         text.substr(0, text.find_first_of("/@;?")));
  }
  return db::parse_url(text);
}

std::unique_ptr<db::Connection> connect(const db::Url& url) { return db::connect_database({.url = url}, {}); }

db::Url store_url(const Arguments& arguments) {
  if (!arguments.has("meta-connect") && !arguments.properties().flag("sqoop.metastore.client.enable.autoconnect", true))
    fail(ErrorKind::kUsage, "--meta-connect is required, since sqoop.metastore.client.enable.autoconnect is false.");
  const auto given = meta_connect(arguments);
  if (!given) return store::default_url();
  if (given->starts_with(kHsqldbFile)) {
    fail(ErrorKind::kUsage,
         "Ladle keeps no jobs in HSQLDB's files. Name a SQLite, PostgreSQL or MySQL store in their place, or none, and "
         "bring the jobs over with: ladle job --migrate {}",
         hsqldb_path(*given));
  }
  db::Url url = parse_store_url(*given, "--meta-connect");
  add_login(arguments, url);
  return url;
}

// Sqoop's URL has no TLS, and ours is needed wherever the token would cross a network.
std::optional<store::ServerAddress> metastore_address(const Arguments& arguments) {
  const std::string url = meta_connect(arguments).value_or("");
  const bool asks_for_tls = url.starts_with("jdbc:hsqldb:hsqls://");
  if (!asks_for_tls && !url.starts_with("jdbc:hsqldb:hsql://")) return std::nullopt;
  const size_t start = url.find("//") + 2;
  store::ServerAddress address;
  address.set_authority(url.substr(start, url.find_first_of("/;", start) - start), store::kMetastorePort);
  address.tls = asks_for_tls || !address.is_loopback();
  return address;
}

}  // namespace

std::optional<std::string> meta_connect(const Arguments& arguments) {
  return setting(arguments, "meta-connect", "url");
}

bool names_metastore(const Arguments& arguments) { return metastore_address(arguments).has_value(); }

std::unique_ptr<store::Store> open_store(const Arguments& arguments, bool create) {
  const auto address = metastore_address(arguments);
  if (!address) return store::Store::open(store_url(arguments), create);
  const Properties& properties = arguments.properties();
  const auto trusted = properties.get("javax.net.ssl.trustStore").transform([&](const std::string& path) {
    return http::read_trust_store(path, Secret(properties.get("javax.net.ssl.trustStorePassword").value_or("")));
  });
  const std::string password = setting(arguments, "meta-password", "password").value_or("");
  return store::open_remote_store(*address, trusted.value_or(""),
                                  password.empty() ? std::nullopt : std::optional(Secret(password)));
}

db::Url database_store_url(const Arguments& arguments) {
  if (metastore_address(arguments))
    fail(ErrorKind::kUsage, "A metastore keeps only saved jobs. Give meta-connect a SQLite, PostgreSQL or MySQL URL.");
  return store_url(arguments);
}

store::SqoopJobs read_migration_source(const Arguments& arguments) {
  const std::string source = arguments.text("migrate");
  if (source.starts_with(kHsqldbFile)) return store::read_sqoop_files(hsqldb_path(source));
  if (source.starts_with("jdbc:hsqldb:"))
    fail(ErrorKind::kUsage, "Stop that metastore and give --migrate its file, such as shared-metastore.db.script.");
  if (!source.starts_with("jdbc:") && !db::engine_of(source)) return store::read_sqoop_files(source);

  db::Url url = parse_store_url(source, "--migrate");
  // A password goes to no server but the one that it was given for.
  const auto place = [](const db::Host& host) { return std::pair(host.name, host.port); };
  if (url.user.empty() && !metastore_address(arguments)) {
    const std::vector<db::Host> hosts = store_url(arguments).hosts;
    if (hosts.empty() || std::ranges::equal(hosts, url.hosts, {}, place, place)) add_login(arguments, url);
  }
  return store::read_sqoop_tables(*connect(url));
}

std::optional<SqoopStore> find_sqoop_store(const Arguments& arguments) {
  if (metastore_address(arguments)) return std::nullopt;  // It took Sqoop's jobs over when it first started.
  const auto given = meta_connect(arguments);
  const std::string source = given ? masked("", *given) : user_home() + "/.sqoop/metastore.db.script";
  try {
    SqoopStore found{
        .jobs = given ? store::read_sqoop_tables(*connect(store_url(arguments))) : store::read_sqoop_files(source),
        .advice = fmt::format(" To bring Sqoop's saved jobs over, run: ladle job {}--migrate {}",
                              given ? fmt::format("--meta-connect {} ", source) : "", source)};
    if (!found.jobs.empty()) return found;
  } catch (const std::exception& error) {
    log::debug(error.what());
  }
  return std::nullopt;
}

}  // namespace ladle::cli
