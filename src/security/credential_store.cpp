#include "security/credential_store.h"

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/java_text.h"
#include "security/jceks.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kProviders = "hadoop.security.credential.provider.path";
constexpr std::string_view kPasswordFile = "hadoop.security.credstore.java-keystore-provider.password-file";
constexpr int64_t kLargestStore = 16 << 20;

struct StorePassword {
  std::string text;
  /// For messages.
  std::string origin;
};

// Hadoop looks for the file on its class path, which starts with its configuration folder.
std::string find_password_file(const std::string& name) {
  for (const auto& [variable, below] : {std::pair("HADOOP_CONF_DIR", ""),
                                        {"HADOOP_HOME", "etc/hadoop"},
                                        {"SQOOP_CONF_DIR", ""},
                                        {"SQOOP_HOME", "conf"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && fs::exists(fs::path(folder) / below / name)) return fs::path(folder) / below / name;
  }
  if (fs::exists(name)) return name;
  fail(ErrorKind::kUsage, "The credential store's password file '{}' is neither in HADOOP_CONF_DIR nor a local path.",
       name);
}

StorePassword store_password(const Properties& properties) {
  if (const char* text = std::getenv("HADOOP_CREDSTORE_PASSWORD")) return {text, "that in HADOOP_CREDSTORE_PASSWORD"};
  const auto name = properties.get(kPasswordFile);
  if (!name) return {"none", "Hadoop's default; set HADOOP_CREDSTORE_PASSWORD"};
  const std::string path = find_password_file(std::string(trim(*name)));
  const std::string contents = read_local_file(path);
  if (contents.contains('\0')) fail(ErrorKind::kUsage, "The password file '{}' is not UTF-8 text.", path);
  return {std::string(trim(without_bom(contents))), fmt::format("that in '{}'", path)};
}

// jceks://hdfs@HOST/PATH stands for hdfs://HOST/PATH.
std::string store_uri(const std::string& provider) {
  const size_t mark = provider.find("://");
  const std::string scheme = provider.substr(0, mark);
  const size_t root = mark == std::string::npos ? mark : provider.find('/', mark + 3);
  if (root == std::string::npos || (scheme != "jceks" && scheme != "localjceks")) {
    fail(ErrorKind::kUsage,
         "The credential provider '{}' is not of the form jceks://file/PATH or localjceks://file/PATH.", provider);
  }
  const std::string authority = provider.substr(mark + 3, root - mark - 3);
  std::string path = percent_decode(provider.substr(root));
  if (authority.empty()) return path;
  return (authority.contains('@') ? replace_all(authority, "@", "://") : authority + "://") + path;
}

// Each store that lacks the alias adds to `findings`.
std::optional<Secret> search_stores(const std::string& alias, const Properties& properties,
                                    std::vector<std::string>& findings) {
  for (const std::string& provider : hadoop_list(properties, kProviders)) {
    // The user's own credentials exist only within a running Hadoop job.
    if (provider.empty() || provider.starts_with("user:")) continue;
    const Location location = locate(store_uri(provider), properties);
    const auto info = location.files->stat(location.path);
    if (!info || info->size == 0) {
      findings.push_back(fmt::format("'{}' {}", location.shown(), info ? "is empty" : "does not exist"));
      continue;
    }
    if (info->size > kLargestStore)
      fail(ErrorKind::kUsage, "'{}' is too large to be a credential store.", location.shown());
    const Jceks store(location.open()->read_all(), location.shown());
    const StorePassword password = store_password(properties);
    if (!store.opens_with(password.text)) {
      fail(ErrorKind::kUsage, "The credential store '{}' was altered, or its password is not {}.", location.shown(),
           password.origin);
    }
    if (auto secret = store.secret(alias, password.text)) return Secret(std::move(*secret));
    const std::vector<std::string> aliases = store.aliases();
    findings.push_back(
        fmt::format("'{}' has {}", location.shown(), aliases.empty() ? "no alias" : join(aliases, ", ")));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Secret> find_credential(const std::string& alias, const Properties& properties) {
  std::vector<std::string> findings;
  return search_stores(alias, properties, findings);
}

Secret read_credential(const std::string& alias, std::string_view shown, const Properties& properties) {
  std::vector<std::string> findings;
  if (auto secret = search_stores(alias, properties, findings)) return *secret;
  if (const auto plain = properties.get(alias);
      plain && properties.flag("hadoop.security.credential.clear-text-fallback", true)) {
    return Secret(*plain);
  }
  if (findings.empty()) fail(ErrorKind::kUsage, "The alias {} needs -D {}=jceks://file/PATH.", shown, kProviders);
  fail(ErrorKind::kUsage, "The alias {} cannot be resolved: {}.", shown, join(findings, "; "));
}

}  // namespace ladle
