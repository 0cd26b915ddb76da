#include "storage/ftp/server.h"

#include <filesystem>

#include "core/home.h"
#include "core/strings.h"
#include "storage/hadoop_config.h"
#include "storage/http/trust_store.h"

namespace ladle::ftp {
namespace {

std::string usual_key_file() {
  for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
    if (std::string path = user_home() + "/.ssh/" + name; std::filesystem::exists(path)) return path;
  }
  return "";
}

}  // namespace

Server server_of(const std::string& scheme, const std::string& authority, const StoreSettings& settings) {
  const Properties& properties = settings.properties;
  const bool is_sftp = scheme == "sftp";
  const std::string prefix = is_sftp ? "fs.sftp." : "fs.ftp.";
  const size_t at = authority.rfind('@');
  Server server{.protocol = scheme == "ftp" ? Protocol::kFtp : Protocol::kFtps, .address = authority.substr(at + 1)};
  const size_t colon = server.address.ends_with(']') ? std::string::npos : server.address.rfind(':');
  const std::string host = server.address.substr(0, colon);
  if (const auto port = hadoop_value(properties, prefix + "host.port"); port && colon == std::string::npos)
    server.address += ":" + *port;

  const std::string login = at == std::string::npos ? "" : authority.substr(0, at);
  server.user = percent_decode(login.substr(0, login.find(':')));
  if (server.user.empty())
    server.user = hadoop_value(properties, prefix + "user." + host).value_or(is_sftp ? hadoop_user() : "anonymous");
  server.password = login.contains(':')
                        ? Secret(percent_decode(login.substr(login.find(':') + 1)))
                        : settings.secret(prefix + "password." + host + (is_sftp ? "." + server.user : ""));
  if (is_sftp) {
    server.protocol = Protocol::kSftp;
    const auto named = hadoop_value(properties, "ladle.sftp.known-hosts");
    server.known_hosts = named ? *named : user_home() + "/.ssh/known_hosts";
    server.key_file = hadoop_value(properties, "fs.sftp.keyfile").value_or("");
    if (server.key_file.empty() && !server.password) server.key_file = usual_key_file();
    return server;
  }
  server.is_active = hadoop_value(properties, "fs.ftp.data.connection.mode").value_or("").starts_with("ACTIVE");
  if (server.protocol == Protocol::kFtps) http::add_hadoop_trust(properties, server.tls);
  return server;
}

}  // namespace ladle::ftp
