#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/secret.h"
#include "storage/http/client.h"

namespace ladle::store {

/// Throws a usage Error unless it is one from 1 to 65535.
int parse_port(std::string_view text);

struct ServerAddress {
  /// An IPv6 address has its brackets.
  std::string host;
  int port = 0;
  bool tls = false;

  /// Takes HOST or HOST:PORT. Throws a usage Error for anything else.
  void set_authority(const std::string& authority, int default_port);
  /// Such as "http://localhost:12000".
  std::string origin() const;
  bool is_loopback() const;
};

/// How the shell and the job tool talk to a server of ours. Thread-safe.
///
/// The token is that in the file $LADLE_SERVER_TOKEN_FILE, else the one given, else, for a server on loopback, that in
/// $LADLE_HOME/server.token. It never crosses a network without TLS. A server that is not content is offered a Kerberos
/// ticket.
class ServerClient {
 public:
  /// `authorities` are PEM; if empty, those that this machine trusts.
  ServerClient(ServerAddress address, std::string authorities, std::optional<Secret> token = std::nullopt);

  /// Returns the body of a successful reply, which is JSON. Any other is thrown as an Error with the server's words.
  std::string call(const std::string& method, const std::string& path, std::string_view body = "",
                   const std::stop_token& stop = {});

  /// Read anew each time, since a server makes its token when it first starts.
  std::optional<Secret> token() const;

 private:
  std::string token_file() const;
  [[noreturn]] void fail_to_log_in() const;

  ServerAddress address_;
  /// A ticket is for the host as the user named it.
  std::string named_origin_;
  std::optional<Secret> given_token_;
  std::string user_;
  http::Client http_;
  http::Client with_ticket_;
};

}  // namespace ladle::store
