#pragma once

#include <openssl/ssl.h>

#include <string>
#include <vector>

#include "core/scoped.h"
#include "server/settings.h"

namespace ladle::server {

/// The server's key and certificates for TLS. Thread-safe.
class Identity {
 public:
  /// Throws a usage Error that names the file.
  explicit Identity(const TlsSettings& settings);

  /// Returns false if OpenSSL will not take them.
  bool install(SSL_CTX& context) const;
  /// Whether the certificate is for that name or address.
  bool is_for(const std::string& host) const;

 private:
  Handle<EVP_PKEY, EVP_PKEY_free> key_;
  /// The server's own comes first.
  std::vector<Handle<X509, X509_free>> chain_;
};

}  // namespace ladle::server
