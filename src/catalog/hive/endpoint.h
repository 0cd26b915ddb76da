#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/secret.h"
#include "storage/hdfs/tokens.h"

namespace ladle::hive {

enum class Login : uint8_t { kNone, kPassword, kKerberos, kToken };

/// One of Hive's Thrift services, and how to log in to it.
struct Endpoint {
  /// For messages: "HiveServer2" or "the Hive metastore".
  std::string title;
  std::string host;
  int port = 0;
  /// If not empty, each message is posted to this path.
  std::string http_path;

  bool tls = false;
  /// The certificates to trust, as PEM. If empty, those that this machine trusts.
  std::string authorities;

  Login login = Login::kNone;
  std::string user;
  Secret password;
  /// For kKerberos: SERVICE/HOST@REALM, where HOST may be _HOST.
  std::string principal;
  /// Holds the key of `user`. If empty, the ticket that kinit left is used.
  std::string keytab;
  /// For kToken.
  hdfs::Token token;
  /// Refuse a Kerberos session that is not signed (1) or not encrypted (2).
  unsigned least_protection = 0;

  std::string shown() const { return title + " at " + host + ":" + std::to_string(port); }
  std::string kerberos_service() const { return principal.substr(0, principal.find_first_of("/@")); }
};

/// Takes HOST, HOST:PORT or [IPv6]:PORT. Throws a usage Error for anything else.
void set_address(std::string_view address, Endpoint& endpoint);

/// The result of `open` for the first of the endpoints that can be reached.
auto first_to_answer(std::span<const Endpoint> endpoints, auto open) {
  for (;; endpoints = endpoints.subspan(1)) {
    try {
      return open(endpoints.front());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient || endpoints.size() == 1) throw;
    }
  }
}

}  // namespace ladle::hive
