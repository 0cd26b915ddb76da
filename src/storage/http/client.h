#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/secret.h"

/// HTTP on libcurl, which starts when the first request is made. Redirects are not followed.
namespace ladle::http {

inline constexpr int kNotModified = 304;
inline constexpr int kTemporaryRedirect = 307;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kRequestTimeout = 408;
inline constexpr int kConflict = 409;
inline constexpr int kTooManyRequests = 429;

enum class Login : uint8_t {
  kNone,
  kBasic,
  kAws,        // Amazon's signature, version 4.
  kNegotiate,  // Kerberos, with the ticket that kinit left.
};

struct Options {
  /// The authorities to trust, as PEM (see trust_store.h). If empty, those that this machine trusts.
  std::string authorities;
  bool verify_host_name = true;

  /// Obeys $https_proxy and $no_proxy, for a service that may lie outside the firm's network.
  bool may_use_proxy = false;

  Login login = Login::kNone;
  /// For kBasic and kAws.
  std::string user;
  Secret password;
  /// For kNegotiate: the server's principal is SERVICE/HOST. For kAws, it is REGION:SERVICE.
  std::string service = "HTTP";

  std::chrono::seconds connect_timeout{20};
  /// A request fails when no byte has moved for this long. Zero waits for ever.
  std::chrono::seconds idle_timeout{60};
};

struct Request {
  std::string method = "GET";
  std::string url;
  /// Each as "Name: value".
  std::vector<std::string> headers;
  std::string_view body;
  /// If not empty, the body of a 2xx reply goes here, and must fit. Other bodies are limited to 256 MB.
  std::span<char> into;
  std::stop_token stop;
};

struct Response {
  int status = 0;
  std::string body;
  /// The bytes put in Request::into.
  size_t received = 0;
  /// Where a redirect leads.
  std::string location;

  bool ok() const { return status / 100 == 2; }
};

/// A request whose body is sent as it is made. Destroying it unfinished cuts the connection.
class Upload {
 public:
  virtual ~Upload() = default;
  /// Returns false if the server has already answered, which `finish` then shows.
  virtual bool write(std::string_view bytes) = 0;
  virtual Response finish() = 0;
};

/// Keeps connections open, and sends each server the cookies that it set. Thread-safe.
///
/// Any status is a Response. Getting none throws an Error, which is transient unless the certificate or URL is at
/// fault, and which names the server but never the URL's query.
class Client {
 public:
  explicit Client(Options options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  Response send(const Request& request);
  /// Ignores the request's body. The Upload must not outlive the client.
  std::unique_ptr<Upload> start_upload(const Request& request);

 private:
  class Shared;
  class Exchange;
  class ChunkedUpload;
  std::unique_ptr<Shared> shared_;
};

/// Tells one of libcurl's easy handles whom to trust.
void set_trust(void* easy, const Options& options);

/// Writes %XX for every byte but letters, digits, "-._~" and those in `keep`.
std::string percent_encode(std::string_view text, std::string_view keep = "");

/// The file of authorities that this machine trusts: $SSL_CERT_FILE, else the distribution's. "" if there is none.
std::string system_authorities_file();

}  // namespace ladle::http
