#include "storage/locator/locate.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>

#include "core/error.h"
#include "core/part.h"
#include "storage/arrow/part.h"
#include "storage/ftp/files.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs/webhdfs.h"
#include "storage/local.h"
#include "storage/locator/mount_table.h"
#include "storage/s3/store.h"

namespace ladle {
namespace {

constexpr std::string_view kProviders = "hadoop.security.credential.provider.path";

std::atomic<CredentialFinder> credential_finder = nullptr;

/// Nothing in it is escaped, as in Hadoop's Path.
struct Uri {
  explicit Uri(const std::string& text) : path(text) {
    // A plain path may itself hold a colon, as in day=2024-01-01T00:00.
    const size_t colon = text.find(":/");
    if (colon == std::string::npos || colon != text.find_first_of(":/=")) return;
    scheme = lower(text.substr(0, colon));
    path = text.substr(colon + 1);
    if (!path.starts_with("//")) return;
    const size_t root = std::min(path.find('/', 2), path.size());
    authority = path.substr(2, root - 2);
    path = root < path.size() ? path.substr(root) : "/";
  }

  std::string scheme;
  std::string authority;
  std::string path;
};

Uri qualified(const std::string& path, const Properties& properties) {
  Uri uri(path);
  if (uri.scheme == "file" || !uri.authority.empty()) return uri;
  const std::string name = hadoop_value(properties, "fs.defaultFS")
                               .or_else([&] { return hadoop_value(properties, "fs.default.name"); })
                               .value_or("local");
  Uri home(name == "local" ? "file:///" : name);
  if (home.scheme.empty()) home = Uri("hdfs://" + name);
  if (uri.scheme.empty()) uri.scheme = home.scheme;
  if (uri.scheme == home.scheme && uri.scheme != "file") uri.authority = home.authority;
  if (uri.authority.empty() && uri.scheme.contains("ftp"))
    uri.authority = hadoop_value(properties, uri.scheme == "sftp" ? "fs.sftp.host" : "fs.ftp.host").value_or("");
  return uri;
}

StoreSettings store_settings(const Uri& uri, const Properties& properties) {
  return {.properties = properties, .secret = [&](const std::string& name) -> std::optional<Secret> {
            // A credential store cannot hold the key to the store that it lies in.
            std::vector<std::string> providers = hadoop_list(properties, kProviders);
            std::erase_if(providers, [&](const std::string& provider) {
              return provider.contains("://" + uri.scheme.substr(0, 2));
            });
            Properties others = properties;
            others.set(kProviders, join(providers, ","));
            return find_secret(name, others);
          }};
}

struct Remote {
  std::shared_ptr<FileSystem> files;
  std::function<std::string()> home = [] { return "/user/" + hadoop_user(); };
  std::function<void()> log_out = [] {};
};

Remote open_hdfs(const Uri& uri, const Properties& properties) {
  const std::string client = hadoop_value(properties, "ladle.hdfs.client").value_or("webhdfs");
  if (client != "webhdfs" && client != "libhdfs")
    fail(ErrorKind::kUsage, "ladle.hdfs.client must be webhdfs or libhdfs, not '{}'.", client);
  if (client == "libhdfs" && uri.scheme == "hdfs")
    return {.files = from_part<ArrowStores>().open_hdfs(uri.authority, properties)};
  Properties with_password = properties;
  if (hadoop_value(properties, "ladle.hdfs.user")) {
    const auto password = store_settings(uri, properties).secret("ladle.hdfs.password");
    with_password.set("ladle.hdfs.password", password.value_or(Secret()).reveal());
  }
  const std::shared_ptr<hdfs::WebHdfs> files = hdfs::open_webhdfs(uri.scheme, uri.authority, with_password);
  return {.files = files, .home = [files] { return files->home(); }, .log_out = [files] { files->log_out(); }};
}

Remote open_s3(const Uri& uri, const Properties& properties) {
  return {.files =
              as_file_system(s3::open_store(uri.scheme, uri.authority, store_settings(uri, properties)), properties)};
}

Remote open_google(const Uri& uri, const Properties& properties) {
  auto store = from_part<ArrowStores>().open_google(uri.authority, store_settings(uri, properties));
  return {.files = as_file_system(std::move(store), properties)};
}

Remote open_azure(const Uri& uri, const Properties& properties) {
  auto store = from_part<ArrowStores>().open_azure(uri.scheme, uri.authority, store_settings(uri, properties));
  return {.files = as_file_system(std::move(store), properties)};
}

Remote open_ftp(const Uri& uri, const Properties& properties) {
  const std::shared_ptr<ftp::Files> files = ftp::open_files(uri.scheme, uri.authority, store_settings(uri, properties));
  return {.files = files, .home = [files] { return files->home(); }};
}

struct Scheme {
  std::string_view name;
  Remote (*open)(const Uri&, const Properties&);
};

constexpr auto kSchemes = std::to_array<Scheme>({{"hdfs", open_hdfs},
                                                 {"webhdfs", open_hdfs},
                                                 {"swebhdfs", open_hdfs},
                                                 {"s3a", open_s3},
                                                 {"s3", open_s3},
                                                 {"s3n", open_s3},
                                                 {"oss", open_s3},
                                                 {"cosn", open_s3},
                                                 {"ftp", open_ftp},
                                                 {"ftps", open_ftp},
                                                 {"sftp", open_ftp},
                                                 {"gs", open_google},
                                                 {"wasb", open_azure},
                                                 {"wasbs", open_azure},
                                                 {"abfs", open_azure},
                                                 {"abfss", open_azure}});

const Scheme* find_scheme(std::string_view name) {
  const auto* found = std::ranges::find(kSchemes, name, &Scheme::name);
  return found == kSchemes.end() ? nullptr : found;
}

// Opening one can open another, for its keys. They are never closed, because their libraries may end first.
std::recursive_mutex remotes_mutex;
auto& opened_remotes() {
  static auto& opened = *new std::map<Properties::Entries, Remote>;
  return opened;
}

Remote shared_remote(const Scheme& scheme, const Uri& uri, const Properties& properties) {
  Properties::Entries identity{{"", uri.scheme + "://" + uri.authority}};
  for (const auto& [name, value] : properties.entries()) {
    for (const char* prefix :
         {"fs.", "dfs.", "hadoop.", "ssl.", "google.", "ladle.ftp.", "ladle.hdfs.", "ladle.sftp.", "ladle.storage."}) {
      if (name.starts_with(prefix)) identity[name] = value;
    }
  }
  const std::scoped_lock lock(remotes_mutex);
  auto& opened = opened_remotes();
  auto found = opened.find(identity);
  if (found == opened.end()) found = opened.emplace(identity, scheme.open(uri, properties)).first;
  // Location::uri has no password, and must lead back here. So it stands for the login that was last named with one.
  if (const std::string bare = ftp::without_password(uri.authority); bare != uri.authority) {
    identity[""] = uri.scheme + "://" + bare;
    opened.insert_or_assign(identity, found->second);
  }
  return found->second;
}

std::string normal_path(const std::string& path, const std::function<std::string()>& home) {
  std::string normal =
      std::filesystem::path("/." + (path.starts_with('/') ? path : child_of(home(), path))).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

// Since Hadoop 3.3 a site can also put a mount table behind hdfs://.
Uri resolved(const std::string& path, const Properties& properties) {
  Uri uri = qualified(path, properties);
  const bool is_view = uri.scheme == "viewfs";
  if (!is_view && !hadoop_value(properties, "fs." + uri.scheme + ".impl").value_or("").contains(".View")) return uri;
  const MountTable table(uri.authority.substr(0, uri.authority.find(':')), properties);
  if (!is_view && table.is_empty()) return uri;
  return Uri(table.resolve(normal_path(uri.path, [&] { return child_of(table.homes(), hadoop_user()); })));
}

}  // namespace

void log_out_of_file_systems() {
  const std::scoped_lock lock(remotes_mutex);
  for (const auto& [identity, remote] : opened_remotes()) remote.log_out();
}

void find_credentials_with(CredentialFinder finder) { credential_finder = finder; }

std::optional<Secret> find_secret(const std::string& name, const Properties& properties) {
  if (const CredentialFinder find = credential_finder;
      find != nullptr && !hadoop_list(properties, kProviders).empty()) {
    if (auto found = find(name, properties)) return found;
  }
  return hadoop_value(properties, name).transform([](const std::string& text) { return Secret(text); });
}

std::optional<std::string> unreachable_file_system(const std::string& path, const Properties& properties) {
  const std::string scheme = resolved(path, properties).scheme;
  return scheme == "file" || find_scheme(scheme) != nullptr ? std::nullopt : std::optional(scheme + "://");
}

Location locate(const std::string& path, const Properties& properties) {
  if (path.empty()) fail(ErrorKind::kUsage, "A path is empty.");
  const Uri uri = resolved(path, properties);
  if (uri.scheme == "file") {
    if (!uri.authority.empty() && uri.authority != "localhost") {
      fail(ErrorKind::kUsage, "'{}' names a host, '{}'. A local path has three slashes: file:///PATH.", path,
           uri.authority);
    }
    return local_location(uri.path);
  }
  const Scheme* scheme = find_scheme(uri.scheme);
  if (scheme == nullptr) {
    fail(ErrorKind::kUsage, "'{}' is on {}://, which Ladle cannot reach. For a local file, write file:///PATH.", path,
         uri.scheme);
  }
  if (uri.authority.empty()) {
    fail(ErrorKind::kUsage, "'{}' names no server or bucket, and fs.defaultFS gives none for {}://.", path, uri.scheme);
  }
  const Remote remote = shared_remote(*scheme, uri, properties);
  return {.files = remote.files, .path = normal_path(uri.path, remote.home)};
}

}  // namespace ladle
