#include "db/mysql/login.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "core/setback.h"
#include "db/socket_wait.h"

namespace ladle::db::mysql {
namespace {

enum class Tls : uint8_t { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

std::optional<std::string> first_of(const Properties& parameters, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (auto value = parameters.get(name)) return value;
  }
  return std::nullopt;
}

// Connector/J's parameters, old and new, then MariaDB's and the command-line client's.
Tls tls_mode(const Properties& parameters) {
  if (const auto mode = first_of(parameters, {"sslmode", "ssl-mode"})) {
    const std::string name = replace_all(lower(*mode), "-", "_");
    if (name == "disabled" || name == "disable") return Tls::kDisabled;
    if (name == "preferred") return Tls::kPreferred;
    if (name == "required" || name == "trust") return Tls::kRequired;
    if (name == "verify_ca") return Tls::kVerifyCa;
    if (name == "verify_identity" || name == "verify_full") return Tls::kVerifyIdentity;
    fail(ErrorKind::kUsage, "sslMode takes DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY, not '{}'.",
         *mode);
  }
  if (!parameters.flag("usessl", true)) return Tls::kDisabled;
  if (parameters.flag("verifyservercertificate")) return Tls::kVerifyCa;
  return parameters.flag("requiressl", parameters.flag("usessl")) ? Tls::kRequired : Tls::kPreferred;
}

bool allows_old_tls(const Properties& parameters) {
  const std::vector<std::string> versions =
      split(first_of(parameters, {"tlsversions", "enabledtlsprotocols"}).value_or(""), ',');
  return std::ranges::any_of(versions,
                             [](const std::string& name) { return trim(name) == "TLSv1" || trim(name) == "TLSv1.1"; });
}

/// The library's own check lets any certificate pass on loopback, and elsewhere always checks the name. It runs on the
/// connecting thread, before the password is sent, and has no argument for this state.
struct Verification {
  Tls mode = Tls::kDisabled;
  std::string host;
  std::string failure;
  bool allows_old_tls = false;
};
thread_local Verification verification;

// yaSSL, in MySQL up to 5.7.27, has no secure renegotiation. The library has no option for that, so it is set as
// OpenSSL makes the library's context.
void on_new_context(void* context, void* /*data*/, CRYPTO_EX_DATA* /*all*/, int /*index*/, long /*number*/,
                    void* /*pointer*/) {
  if (verification.allows_old_tls) SSL_CTX_set_options(static_cast<SSL_CTX*>(context), SSL_OP_LEGACY_SERVER_CONNECT);
}

// The start of the library's MARIADB_TLS, whose header does not compile by itself.
struct TlsSession {
  void* data;
  void* pvio;
  SSL* ssl;
};

int verify_server(TlsSession* session, unsigned /*flags*/) {
  X509* certificate = SSL_get0_peer_certificate(session->ssl);
  const auto chain = SSL_get_verify_result(session->ssl);
  const char* host = verification.host.c_str();
  if (verification.mode >= Tls::kVerifyCa && (certificate == nullptr || chain != X509_V_OK)) {
    verification.failure = fmt::format("its TLS certificate is not trusted ({}); name its authority with sslCa=FILE",
                                       X509_verify_cert_error_string(chain));
  } else if (verification.mode == Tls::kVerifyIdentity && X509_check_ip_asc(certificate, host, 0) != 1 &&
             X509_check_host(certificate, host, 0, 0, nullptr) != 1) {
    verification.failure = "its TLS certificate is for another host name";
  }
  const bool refused = !verification.failure.empty();
  static_cast<MYSQL*>(SSL_get_app_data(session->ssl))->net.tls_verify_status =
      refused ? MARIADB_TLS_VERIFY_ERROR : MARIADB_TLS_VERIFY_OK;
  return refused ? 1 : 0;
}

void set_tls(MYSQL* client, const Properties& parameters, Tls mode) {
  const my_bool offered = mode != Tls::kDisabled ? 1 : 0;
  const my_bool required = mode >= Tls::kRequired ? 1 : 0;
  mysql_optionsv(client, MYSQL_OPT_SSL_ENFORCE, &offered);
  mysql_optionsv(client, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &required);
  if (mode == Tls::kDisabled) return;
  mysql_optionsv(client, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, reinterpret_cast<void*>(verify_server));

  if (allows_old_tls(parameters)) {
    mysql_optionsv(client, MARIADB_OPT_TLS_VERSION, "TLSv1.0,TLSv1.1,TLSv1.2,TLSv1.3");
    mysql_optionsv(client, MYSQL_OPT_SSL_CIPHER, "HIGH:!aNULL:@SECLEVEL=0");
  }

  const auto set_file = [&](mysql_option option, std::initializer_list<std::string_view> names) {
    auto path = first_of(parameters, names);
    if (!path) return false;
    if (path->starts_with("file:")) path->erase(0, 5);
    if (!std::filesystem::exists(*path)) fail(ErrorKind::kUsage, "The TLS file '{}' does not exist.", *path);
    if (path->ends_with(".jks") || path->ends_with(".p12")) {
      fail(ErrorKind::kUsage, "'{}' is a Java key store. Give its contents as PEM files in sslCa, sslCert and sslKey.",
           *path);
    }
    mysql_optionsv(client, option, path->c_str());
    return true;
  };
  set_file(MYSQL_OPT_SSL_CERT, {"sslcert", "ssl-cert", "clientcertificatekeystoreurl"});
  set_file(MYSQL_OPT_SSL_KEY, {"sslkey", "ssl-key"});
  if (mode >= Tls::kVerifyCa) {
    set_file(MYSQL_OPT_SSL_CA, {"sslca", "ssl-ca", "serversslcert", "trustcertificatekeystoreurl"});
  } else {
    // An empty list of authorities, since loading the system's takes longer than a small import.
    mysql_optionsv(client, MYSQL_OPT_SSL_CAPATH, "/dev/null");
  }
}

Client make_client(const Properties& parameters, Tls mode, Purpose purpose) {
  const int64_t millis = parameters.integer("connecttimeout").value_or(10'000);
  const auto seconds = static_cast<unsigned>((millis + 999) / 1000);
  const unsigned protocol = MYSQL_PROTOCOL_TCP;
  const unsigned local_files = purpose == Purpose::kLoad ? 1 : 0;
  Client client(mysql_init(nullptr));
  if (!client) throw std::bad_alloc();
  mysql_optionsv(client.get(), MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(client.get(), MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
  mysql_optionsv(client.get(), MYSQL_OPT_LOCAL_INFILE, &local_files);
  mysql_optionsv(client.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(client.get(), MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "ladle");
  if (parameters.flag("usecompression")) mysql_optionsv(client.get(), MYSQL_OPT_COMPRESS, nullptr);
  set_tls(client.get(), parameters, mode);
  return client;
}

}  // namespace

Client log_in(Url& url, Purpose purpose) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    mysql_library_init(0, nullptr, nullptr);
    SSL_CTX_get_ex_new_index(0, nullptr, on_new_context, nullptr, nullptr);
  });

  const Tls mode = tls_mode(url.parameters);
  // JDBC counts the rows that an UPDATE matches. An upsert's counts can be told apart only without that.
  const unsigned flags = CLIENT_MULTI_RESULTS | (purpose == Purpose::kLoad ? 0 : CLIENT_FOUND_ROWS);
  for (auto host = url.hosts.begin();; ++host) {
    Client client = make_client(url.parameters, mode, purpose);
    verification = {.mode = mode, .host = host->name, .allows_old_tls = allows_old_tls(url.parameters)};
    const bool connected = mysql_real_connect(client.get(), host->name.c_str(), url.user.c_str(),
                                              url.password ? url.password->reveal().c_str() : "",
                                              url.database.empty() ? nullptr : url.database.c_str(), host->port,
                                              nullptr, flags) != nullptr;
    verification.allows_old_tls = false;
    if (connected) {
      keep_alive(mysql_get_socket(client.get()));
      std::iter_swap(url.hosts.begin(), host);
      return client;
    }
    const unsigned code = mysql_errno(client.get());
    const bool unreachable =
        code == CR_CONNECTION_ERROR || code == CR_CONN_HOST_ERROR || code == CR_UNKNOWN_HOST || code == CR_SERVER_LOST;
    if (unreachable && host + 1 != url.hosts.end()) continue;
    std::string reason = verification.failure.empty() ? mysql_error(client.get()) : verification.failure;
    const bool is_old = reason.contains("unsupported protocol") || reason.contains("protocol version") ||
                        reason.contains("key too small") || reason.contains("legacy renegotiation");
    if (is_old && !allows_old_tls(url.parameters)) {
      if (mode >= Tls::kVerifyCa)
        fail(ErrorKind::kUsage, "MySQL at {}:{} has only old TLS. To allow that, add tlsVersions=TLSv1.1 to the URL.",
             host->name, host->port);
      // Where nobody checks who answers, an older protocol takes nothing away. Further sessions start with it.
      url.parameters.set("tlsversions", "TLSv1.1");
      return log_in(url, purpose);
    }
    if (reason.contains("server does not support it"))
      fail(ErrorKind::kUsage,
           "MySQL at {}:{} has no TLS, which the URL requires. To go without, use sslMode=PREFERRED.", host->name,
           host->port);
    if (code == CR_CONNECTION_ERROR || code == CR_CONN_HOST_ERROR) reason = "the connection was refused or timed out";
    const std::string text = fmt::format("Cannot connect to MySQL at {}:{}: {}.", host->name, host->port, reason);
    // A server that goes away during the TLS handshake shows as a failure of TLS.
    const bool may_pass = code == ER_CON_COUNT_ERROR || code == ER_SERVER_SHUTDOWN ||
                          (code == CR_SSL_CONNECTION_ERROR && verification.failure.empty());
    if (unreachable || may_pass) throw Setback(Setback::kUnreachable, text);
    throw Error(ErrorKind::kUsage, text);
  }
}

}  // namespace ladle::db::mysql
