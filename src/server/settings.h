#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/properties.h"
#include "core/secret.h"

namespace ladle::server {

inline constexpr std::string_view kSqoopPrefix = "org.apache.sqoop.";

struct TlsSettings {
  /// PKCS #12, or PEM with the certificates and perhaps the key.
  std::string key_store;
  /// A PEM key that is in a file of its own; may be empty.
  std::string key_file;
  Secret password;
};

struct KerberosSettings {
  /// What clients get a ticket for. "*" stands for all of the keytab.
  std::string http_principal;
  std::string http_keytab;
  /// With which runs log in to Hadoop. May be empty.
  std::string own_keytab;
};

/// docs/server.md gives the property for each.
struct Settings {
  std::string address = "127.0.0.1";
  int port = 12000;
  std::optional<TlsSettings> tls;
  /// Further names that a request's Host may be, in lower case.
  std::vector<std::string> hosts;

  /// Sqoop's SIMPLE mode: no token is needed, and a client is whoever it says it is.
  bool trusts_names = false;
  /// In that mode, the user of a client that gives none; empty if it must.
  std::string anonymous_user;
  /// Set if a Kerberos ticket admits a client, as the token does.
  std::optional<KerberosSettings> kerberos;

  int concurrency = 4;
  /// How long runs are kept, in milliseconds; 0 for no limit but their number.
  int64_t history_age = 0;
  std::vector<std::string> disabled_connectors;

  /// Further stores for the web page, by name. Each is given as the options meta-connect, meta-username and
  /// meta-password.
  std::map<std::string, Properties::Entries> stores;

  /// For the runs: all properties but the server's own, and whether they have Sqoop's defaults for types and zones.
  Properties properties;
  bool as_sqoop = false;
};

/// Reads those of sqoop.properties; `port`, if given, wins over them. Throws a usage Error for a bad value, for an
/// address that needs TLS and lacks it, and for a kind of security that is asked for and that we do not have.
Settings settings_from(const Properties& properties, std::optional<int> port);

}  // namespace ladle::server
