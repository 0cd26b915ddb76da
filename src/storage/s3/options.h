#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "storage/store_settings.h"

namespace ladle::s3 {

/// What the site's properties say of one bucket. Empty text leaves the choice to the SDK.
struct Options {
  std::string bucket;
  /// As FileSystem::root.
  std::string root;
  std::string endpoint;
  std::string region;
  bool path_style = false;

  bool anonymous = false;
  std::optional<Secret> access_key;
  Secret secret_key;
  Secret session_token;
  std::string role;
  std::string role_session;
  std::string role_external_id;

  std::string proxy_host;
  int64_t proxy_port = 0;
  std::string proxy_user;
  Secret proxy_password;

  size_t part_size = size_t{5} << 20;
  std::map<std::string, std::string> headers;
  /// Sent besides, when an object is made: its encryption, ACL and storage class.
  std::map<std::string, std::string> creation_headers;
};

/// Throws a usage Error for a setting that we cannot honour and must not ignore.
/// The `scheme` says whose properties count: Alibaba's for oss, Tencent's for cosn, and else fs.s3a.* and EMR's.
Options read_options(const std::string& scheme, const std::string& authority, const StoreSettings& settings);

}  // namespace ladle::s3
