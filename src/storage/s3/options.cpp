#include "storage/s3/options.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/error.h"
#include "storage/hadoop_config.h"

namespace ladle::s3 {
namespace {

constexpr int64_t kSmallestPart = int64_t{5} << 20;
// Sites choose larger parts for a client that buffers them on disk. Ours are in memory, and grow with the file.
constexpr int64_t kLargestFirstPart = int64_t{16} << 20;

struct Synonym {
  std::string_view family;
  /// After fs.s3a.
  std::string_view key;
  std::string_view own;
};

// The family s3 is EMR's, and s3n that of Hadoop 2.
constexpr auto kSynonyms = std::to_array<Synonym>({
    {"s3a", "encryption.algorithm", "server-side-encryption-algorithm"},
    {"s3a", "encryption.key", "server-side-encryption.key"},
    {"s3", "access.key", "awsAccessKeyId"},
    {"s3", "secret.key", "awsSecretAccessKey"},
    {"s3", "acl.default", "canned.acl"},
    {"s3", "encryption.key", "serverSideEncryption.kms.keyId"},
    {"s3", "emr.encrypts", "enableServerSideEncryption"},
    {"s3", "emr.client.encrypts", "cse.enabled"},
    {"s3n", "access.key", "awsAccessKeyId"},
    {"s3n", "secret.key", "awsSecretAccessKey"},
    {"oss", "access.key", "accessKeyId"},
    {"oss", "secret.key", "accessKeySecret"},
    {"oss", "session.token", "securityToken"},
    {"oss", "connection.ssl.enabled", "connection.secure.enabled"},
    {"oss", "encryption.algorithm", "server-side-encryption-algorithm"},
    {"cosn", "access.key", "userinfo.secretId"},
    {"cosn", "secret.key", "userinfo.secretKey"},
    {"cosn", "session.token", "userinfo.sessionToken"},
    {"cosn", "endpoint", "bucket.endpoint_suffix"},
    {"cosn", "endpoint.region", "bucket.region"},
    {"cosn", "endpoint.region", "userinfo.region"},
    {"cosn", "connection.ssl.enabled", "useHttps"},
    {"cosn", "encryption.algorithm", "server-side-encryption.algorithm"},
    {"cosn", "emr.client.encrypts", "client-side-encryption.enabled"},
});

/// A setting by its name after fs.s3a. For each name that it has, fs.FAMILY.bucket.BUCKET.KEY comes before
/// fs.FAMILY.KEY.
class Keys {
 public:
  Keys(std::string family, std::string bucket, const StoreSettings& settings)
      : family_(std::move(family)), bucket_(std::move(bucket)), settings_(settings) {}

  bool is_amazons() const { return family_ == "s3a"; }
  /// The name under which it is set, or else the one that the store's own manual gives.
  std::string name(const std::string& key) const {
    const std::vector<std::string> all = names(key);
    const auto given = std::ranges::find_if(
        all, [&](const auto& name) { return hadoop_value(settings_.properties, name).has_value(); });
    if (given != all.end()) return *given;
    return is_amazons() ? all[1] : all.back();
  }
  std::string text(const std::string& key) const { return hadoop_value(settings_.properties, name(key)).value_or(""); }
  bool flag(const std::string& key, bool absent) const { return settings_.properties.flag(name(key), absent); }
  std::optional<Secret> secret(const std::string& key) const {
    for (const std::string& name : names(key)) {
      if (auto found = settings_.secret(name)) return found;
    }
    return std::nullopt;
  }

 private:
  std::vector<std::string> names(std::string_view key) const {
    std::vector<std::string> all;
    const auto add = [&](std::string_view family, std::string_view own) {
      all.push_back(fmt::format("fs.{}.bucket.{}.{}", family, bucket_, own));
      all.push_back(fmt::format("fs.{}.{}", family, own));
    };
    add(family_, key);
    for (const Synonym& synonym : kSynonyms) {
      if (synonym.key == key && (is_amazons() ? synonym.family.starts_with("s3") : synonym.family == family_))
        add(synonym.family, synonym.own);
    }
    return all;
  }

  std::string family_;
  std::string bucket_;
  const StoreSettings& settings_;
};

void read_login(const Keys& keys, Options& options) {
  const std::string providers = keys.text("aws.credentials.provider");
  options.access_key = keys.secret("access.key");
  const std::optional<Secret> secret_key = keys.secret("secret.key");
  // The environment's keys are Amazon's, and must not be shown to anyone else.
  if (options.access_key.has_value() != secret_key.has_value() || (!secret_key && !keys.is_amazons()))
    fail(ErrorKind::kUsage, "{} and {} must be given together.", keys.name("access.key"), keys.name("secret.key"));
  options.secret_key = secret_key.value_or(Secret());
  options.session_token = keys.secret("session.token").value_or(Secret());
  options.anonymous = providers.contains("Anonymous") && !providers.contains(',');
  if (!providers.contains("AssumedRoleCredentialProvider")) return;
  options.role = keys.text("assumed.role.arn");
  if (options.role.empty()) fail(ErrorKind::kUsage, "AssumedRoleCredentialProvider needs fs.s3a.assumed.role.arn.");
  options.role_session = keys.text("assumed.role.session.name");
  options.role_external_id = keys.text("assumed.role.external.id");
}

void read_encryption(const Keys& keys, Options& options) {
  if (keys.flag("emr.client.encrypts", false)) {
    fail(ErrorKind::kUsage,
         "{} asks for encryption by the client, and Ladle has only the server's. Its files would not be encrypted.",
         keys.name("emr.client.encrypts"));
  }
  std::string algorithm = keys.text("encryption.algorithm");
  if (algorithm.empty() && !keys.flag("emr.encrypts", false)) return;
  const std::string key = keys.secret("encryption.key").value_or(Secret()).reveal();
  if (algorithm.empty()) algorithm = key.empty() ? "AES256" : "SSE-KMS";
  std::map<std::string, std::string> kinds{{"aes256", "AES256"}, {"sse-cos", "AES256"}};
  if (keys.is_amazons()) kinds.insert({{"sse-kms", "aws:kms"}, {"dsse-kms", "aws:kms:dsse"}});
  const auto kind = kinds.find(lower(algorithm));
  if (kind == kinds.end()) {
    fail(ErrorKind::kUsage, "{} must be AES256{}; Ladle cannot use '{}'.", keys.name("encryption.algorithm"),
         keys.is_amazons() ? ", SSE-KMS or DSSE-KMS" : "", algorithm);
  }
  options.creation_headers["x-amz-server-side-encryption"] = kind->second;
  if (!key.empty() && kind->second != "AES256")
    options.creation_headers["x-amz-server-side-encryption-aws-kms-key-id"] = key;
}

// BucketOwnerFullControl is bucket-owner-full-control.
std::string with_dashes(const std::string& name) {
  std::string words;
  for (const char c : name) words += std::isupper(c) != 0 && !words.empty() ? fmt::format("-{}", c) : std::string(1, c);
  return lower(words);
}

}  // namespace

Options read_options(const std::string& scheme, const std::string& authority, const StoreSettings& settings) {
  const std::string family = scheme.starts_with("s3") ? "s3a" : scheme;
  // Alibaba's paths may hold the endpoint, as BUCKET.ENDPOINT.
  const size_t dot = family == "oss" ? authority.find('.') : std::string::npos;
  const Keys keys(family, authority.substr(0, dot), settings);
  Options options{.bucket = authority.substr(0, dot),
                  .root = family + "://" + authority,
                  .endpoint = dot == std::string::npos ? keys.text("endpoint") : authority.substr(dot + 1),
                  .region = keys.text("endpoint.region"),
                  .path_style = keys.flag("path.style.access", false),
                  .proxy_host = keys.text("proxy.host"),
                  .proxy_port = settings.properties.integer(keys.name("proxy.port")).value_or(80),
                  .proxy_user = keys.text("proxy.username")};
  // The central endpoint stands for whichever region the bucket is in.
  if (options.endpoint == "s3.amazonaws.com") options.endpoint.clear();
  if (family == "cosn" && options.endpoint.empty() && !options.region.empty())
    options.endpoint = fmt::format("cos.{}.myqcloud.com", options.region);
  if (!keys.is_amazons() && options.endpoint.empty())
    fail(ErrorKind::kUsage, "{} needs {}.", options.root,
         family == "oss" ? "fs.oss.endpoint" : "fs.cosn.bucket.region");
  if (!options.endpoint.empty() && !options.endpoint.contains("://"))
    options.endpoint.insert(0, keys.flag("connection.ssl.enabled", true) ? "https://" : "http://");
  if (!options.proxy_user.empty()) options.proxy_password = keys.secret("proxy.password").value_or(Secret());
  read_login(keys, options);
  read_encryption(keys, options);

  if (const auto size = hadoop_size(settings.properties, keys.name("multipart.size")))
    options.part_size = std::clamp(*size, kSmallestPart, kLargestFirstPart);
  if (keys.flag("requester.pays.enabled", false)) options.headers["x-amz-request-payer"] = "requester";
  if (const std::string acl = keys.text("acl.default"); !acl.empty())
    options.creation_headers["x-amz-acl"] = with_dashes(acl);
  if (std::string tier = keys.text("create.storage.class"); !tier.empty()) {
    std::ranges::transform(tier, tier.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
    options.creation_headers["x-amz-storage-class"] = tier;
  }
  return options;
}

}  // namespace ladle::s3
