#pragma once

#include <string>
#include <string_view>

#include "core/properties.h"
#include "core/secret.h"
#include "storage/http/client.h"

namespace ladle::http {

/// The certificates in a local trust store, as PEM. The store is JKS, JCEKS, PKCS #12 or PEM, and only PKCS #12 needs
/// its password. Throws a usage Error if it is none of those, or holds no certificate.
std::string read_trust_store(const std::string& path, const Secret& password);

/// Sets whom to trust from Hadoop's ssl-client.xml, over which the properties win.
void add_hadoop_trust(const Properties& properties, Options& options);

/// Whether the bytes are JKS or JCEKS.
bool is_java_store(std::string_view bytes);

/// What a client shows to a server, as PEM.
struct Identity {
  std::string chain;
  Secret key;
};

/// The first private key of a JKS store, which `password` protects. Throws a usage Error that names `path`.
Identity identity_in_java_store(std::string_view bytes, const std::string& path, const Secret& password);

}  // namespace ladle::http
