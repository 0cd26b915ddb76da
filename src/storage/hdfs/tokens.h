#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/secret.h"

namespace ladle::hdfs {

/// A delegation token of HDFS, Hive or another of Hadoop's services.
struct Token {
  std::string identifier;
  std::string password;
  std::string kind;
  std::string service;

  /// The short name of the user that it stands for.
  std::string owner() const;
  /// As a URL or a header carries it.
  Secret encoded() const;
};

/// Those in the file that HADOOP_TOKEN_FILE_LOCATION names, as YARN and Oozie give it.
std::vector<Token> given_tokens();

/// The given token that HDFS issued for `server`, which is a nameservice or a host name, as WebHDFS takes it.
std::optional<Secret> given_hdfs_token(const std::string& server);

}  // namespace ladle::hdfs
