#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/secret.h"
#include "server/settings.h"

namespace ladle::server {

/// Kerberos logins over HTTP (SPNEGO), and the cookie by which Hadoop's clients are known afterwards. Thread-safe.
class Negotiation {
 public:
  /// `key` signs the cookies. Throws a usage Error if the keytab lacks the principal.
  Negotiation(const KerberosSettings& settings, Secret key, bool has_tls);
  Negotiation(const Negotiation&) = delete;
  Negotiation& operator=(const Negotiation&) = delete;
  ~Negotiation();

  struct Login {
    /// The principal, without the server's own realm.
    std::string user;
    /// For the reply.
    std::vector<std::pair<std::string, std::string>> headers;
  };
  /// From the headers of those names. Nothing unless one of them proves who the client is.
  std::optional<Login> log_in(std::string_view authorization, std::string_view cookies) const;

 private:
  struct Keys;

  std::optional<Login> accept(std::string_view ticket) const;
  std::optional<Login> recognise(std::string_view cookies) const;
  std::string signature_of(std::string_view text) const;

  std::unique_ptr<Keys> keys_;
  Secret key_;
  bool has_tls_;
};

}  // namespace ladle::server
