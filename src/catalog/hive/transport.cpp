#include "catalog/hive/transport.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <sasl/sasl.h>
#include <sys/socket.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSSLSocket.h>
#include <thrift/transport/TVirtualTransport.h>

#include <array>
#include <map>

#include "core/base64.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/scoped.h"
#include "core/setback.h"
#include "core/strings.h"
#include "storage/http/client.h"
#include "storage/local.h"

namespace ladle::hive {
namespace {

namespace net = apache::thrift::transport;

constexpr int kConnectMillis = 20'000;
// Hive's own clients wait as long for the metastore, and HiveServer2 answers a poll much sooner.
constexpr int kReplyMillis = 600'000;
constexpr uint32_t kLongestFrame = 256U << 20;
constexpr uint32_t kLongestLoginMessage = 1U << 20;

/// Sends and receives a message at a time.
class Messages : public net::TVirtualTransport<Messages> {
 public:
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): TVirtualTransport calls these by name.
  uint32_t read(uint8_t* to, uint32_t size) {
    if (used_ == in_.size()) std::tie(in_, used_) = std::pair(receive(), 0);
    const size_t count = in_.copy(reinterpret_cast<char*>(to), size, used_);
    used_ += count;
    return count;
  }
  void write(const uint8_t* bytes, uint32_t size) { out_.append(reinterpret_cast<const char*>(bytes), size); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  void flush() override { send(std::exchange(out_, {})); }

 private:
  virtual void send(const std::string& message) = 0;
  virtual std::string receive() = 0;

  std::string out_;
  std::string in_;
  size_t used_ = 0;
};

http::Login http_login(Login login) {
  if (login == Login::kToken) return http::Login::kNone;
  return login == Login::kKerberos ? http::Login::kNegotiate : http::Login::kBasic;
}

class HttpMessages final : public Messages {
 public:
  explicit HttpMessages(const Endpoint& endpoint)
      : endpoint_(endpoint),
        client_({.authorities = endpoint.authorities,
                 .login = http_login(endpoint.login),
                 .user = endpoint.user,
                 .password = endpoint.password,
                 .service = endpoint.kerberos_service(),
                 .idle_timeout = std::chrono::seconds(kReplyMillis / 1000)}) {
    if (endpoint.login == Login::kToken)
      headers_.push_back("X-Hive-Delegation-Token: " + endpoint.token.encoded().reveal());
  }

 private:
  void send(const std::string& message) override {
    const std::string host = endpoint_.host.contains(':') ? "[" + endpoint_.host + "]" : endpoint_.host;
    http::Response response =
        client_.send({.method = "POST",
                      .url = fmt::format("{}://{}:{}{}", endpoint_.tls ? "https" : "http", host, endpoint_.port,
                                         http::percent_encode(endpoint_.http_path, "/")),
                      .headers = headers_,
                      .body = message});
    if (response.status == 401 || response.status == 403)
      fail(ErrorKind::kUsage, "Cannot log in to {}: it answered {}.", endpoint_.shown(), response.status);
    if (!response.ok()) {
      fail(response.status >= 500 ? ErrorKind::kTransient : ErrorKind::kUsage, "{} answered {} for the path '{}'.",
           endpoint_.shown(), response.status, endpoint_.http_path);
    }
    reply_ = std::move(response.body);
  }
  std::string receive() override { return std::exchange(reply_, {}); }

  Endpoint endpoint_;
  std::vector<std::string> headers_{"Content-Type: application/x-thrift", "X-XSRF-HEADER: true", "X-CSRF-TOKEN: true"};
  http::Client client_;
  std::string reply_;
};

void dispose(sasl_conn_t* connection) { sasl_dispose(&connection); }

class SaslMessages final : public Messages {
 public:
  SaslMessages(std::shared_ptr<net::TTransport> socket, const Endpoint& endpoint)
      : socket_(std::move(socket)), endpoint_(endpoint) {
    if (endpoint.login == Login::kKerberos) {
      const std::vector<std::string> name = split(endpoint.principal.substr(0, endpoint.principal.find('@')), '/');
      log_in("GSSAPI", endpoint.kerberos_service(),
             name.size() < 2 || name[1] == "_HOST" ? lower(endpoint.host) : name[1]);
      return;
    }
    if (endpoint.login == Login::kToken) {
      // DIGEST-MD5 encrypts with RC4 or DES, and its library crashes if OpenSSL has not been asked for those.
      static const bool has_ciphers = OSSL_PROVIDER_try_load(nullptr, "legacy", 1) != nullptr;
      if (!has_ciphers) refuse("OpenSSL lacks the ciphers of a delegation token");
      // These are the names that Hive's server gives itself.
      log_in("DIGEST-MD5", "null", "default");
      return;
    }
    tell(kStart, "PLAIN");
    tell(kOk, '\0' + endpoint.user + '\0' + endpoint.password.reveal());
    if (hear().first != kComplete) refuse("it asks for more than a password");
  }

 private:
  enum Status : uint8_t { kStart = 1, kOk = 2, kComplete = 5 };

  [[noreturn]] void refuse(std::string_view why) const {
    fail(ErrorKind::kUsage, "Cannot log in to {}: {}.", endpoint_.shown(), why);
  }
  int checked(int code) const {
    if (code < 0) refuse(sasl_ ? sasl_errdetail(sasl_.get()) : sasl_errstring(code, nullptr, nullptr));
    return code;
  }

  static std::string framed(std::string_view bytes) {
    std::string frame(4 + bytes.size(), '\0');
    put(store_big(frame.data(), static_cast<uint32_t>(bytes.size())), bytes);
    return frame;
  }
  void put_bytes(std::string_view bytes) {
    socket_->write(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    socket_->flush();
  }
  std::string get_bytes(uint32_t size) {
    std::string bytes(size, '\0');
    socket_->readAll(reinterpret_cast<uint8_t*>(bytes.data()), size);
    return bytes;
  }
  std::string get_frame(uint32_t longest) {
    const auto size = load_big<uint32_t>(get_bytes(4).data());
    if (size > longest) throw net::TTransportException("it does not answer in SASL's frames.");
    return get_bytes(size);
  }

  void tell(Status status, std::string_view payload) { put_bytes(static_cast<char>(status) + framed(payload)); }
  std::pair<uint8_t, std::string> hear() {
    const auto status = static_cast<uint8_t>(get_bytes(1).front());
    std::string payload = get_frame(kLongestLoginMessage);
    if (status != kOk && status != kComplete) refuse(payload.substr(0, payload.find('\n')));
    return {status, std::move(payload)};
  }

  void log_in(const char* mechanism, const std::string& service, const std::string& host) {
    // Without this, the library would write each failure to the system's log.
    static const std::array<sasl_callback_t, 2> callbacks{
        {{SASL_CB_LOG, +[]() -> int { return SASL_OK; }, nullptr}, {SASL_CB_LIST_END, nullptr, nullptr}}};
    static const int started = sasl_client_init(callbacks.data());
    checked(started);
    sasl_conn_t* connection = nullptr;
    // The library offers only the mechanisms whose questions it knows will be answered.
    static constexpr std::array<sasl_callback_t, 4> kAnswered{
        {{.id = SASL_CB_AUTHNAME}, {.id = SASL_CB_PASS}, {.id = SASL_CB_GETREALM}, {.id = SASL_CB_LIST_END}}};
    checked(sasl_client_new(service.c_str(), host.c_str(), nullptr, nullptr, kAnswered.data(), 0, &connection));
    sasl_.reset(connection);
    const sasl_security_properties_t protection{
        .min_ssf = endpoint_.least_protection, .max_ssf = 256, .maxbufsize = (1U << 24) - 1};
    checked(sasl_setprop(connection, SASL_SEC_PROPS, &protection));

    const char* answer = nullptr;
    unsigned size = 0;
    // Any other question is whom to act for, where no answer means oneself.
    std::map<unsigned long, std::string> known{{SASL_CB_AUTHNAME, to_base64(endpoint_.token.identifier)},
                                               {SASL_CB_PASS, to_base64(endpoint_.token.password)},
                                               {SASL_CB_GETREALM, host}};
    const auto answering = [&](auto step) {
      sasl_interact_t* questions = nullptr;
      int code = step(&questions);
      while (code == SASL_INTERACT) {
        for (sasl_interact_t* question = questions; question->id != SASL_CB_LIST_END; ++question) {
          question->result = known[question->id].c_str();
          question->len = known[question->id].size();
        }
        code = step(&questions);
      }
      return checked(code);
    };
    int code = answering([&](sasl_interact_t** asked) {
      return sasl_client_start(connection, mechanism, asked, &answer, &size, nullptr);
    });
    tell(kStart, mechanism);
    for (bool complete = false; !complete;) {
      tell(kOk, {answer, size});
      const std::pair<uint8_t, std::string> heard = hear();
      const std::string& challenge = heard.second;
      complete = heard.first == kComplete;
      // With a token, the server's proof comes with its last word.
      if (code != SASL_OK) {
        code = answering([&](sasl_interact_t** asked) {
          return sasl_client_step(connection, challenge.data(), challenge.size(), asked, &answer, &size);
        });
      } else if (!complete) {
        refuse("it asks for more than the login has");
      }
    }
    if (code != SASL_OK) refuse("it did not prove who it is");
    const void* strength = nullptr;
    checked(sasl_getprop(connection, SASL_SSF, &strength));
    if (*static_cast<const sasl_ssf_t*>(strength) == 0) sasl_.reset();
  }

  // The library's protected packets start with their length, and so are frames already.
  void send(const std::string& message) override {
    if (!sasl_) {
      put_bytes(framed(message));
      return;
    }
    constexpr size_t kPieceBytes = 16'384;
    for (size_t at = 0; at < message.size(); at += kPieceBytes) {
      const char* packet = nullptr;
      unsigned size = 0;
      checked(sasl_encode(sasl_.get(), &message[at], std::min(kPieceBytes, message.size() - at), &packet, &size));
      put_bytes({packet, size});
    }
  }

  std::string receive() override {
    if (!sasl_) return get_frame(kLongestFrame);
    const std::string packet = framed(get_frame(kLongestFrame));
    const char* message = nullptr;
    unsigned size = 0;
    checked(sasl_decode(sasl_.get(), packet.data(), packet.size(), &message, &size));
    return {message, size};
  }

  std::shared_ptr<net::TTransport> socket_;
  Endpoint endpoint_;
  Handle<sasl_conn_t, dispose> sasl_;  // After the login, only if it protects the messages.
};

/// Thrift's own way of loading certificates from memory takes only the first.
class TlsSockets final : public net::TSSLSocketFactory {
 public:
  TlsSockets(const std::string& authorities, const std::string& host) {
    authenticate(true);
    // Thrift's own check also takes a common name that the other names contradict.
    X509_VERIFY_PARAM* checks = SSL_CTX_get0_param(ctx_->get());
    if (X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 0) X509_VERIFY_PARAM_set1_host(checks, host.c_str(), 0);
    const Handle<BIO, BIO_free> text(BIO_new_mem_buf(authorities.data(), static_cast<int>(authorities.size())));
    while (const Handle<X509, X509_free> certificate{PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr)})
      X509_STORE_add_cert(SSL_CTX_get_cert_store(ctx_->get()), certificate.get());
    ERR_clear_error();
  }
};

std::shared_ptr<net::TSocket> make_socket(const Endpoint& endpoint) {
  [[maybe_unused]] static const bool quiet = [] {
    apache::thrift::GlobalOutput.setOutputFunction([](const char*) {});
    net::TSSLSocketFactory::setManualOpenSSLInitialization(true);
    return true;
  }();
  if (!endpoint.tls) return std::make_shared<net::TSocket>(endpoint.host, endpoint.port);
  const std::string system = endpoint.authorities.empty() ? http::system_authorities_file() : "";
  return TlsSockets(system.empty() ? endpoint.authorities : read_local_file(system), endpoint.host)
      .createSocket(endpoint.host, endpoint.port);
}

}  // namespace

std::shared_ptr<net::TTransport> open_transport(const Endpoint& endpoint, const std::stop_token& stop) {
  if (endpoint.login == Login::kToken && endpoint.token.kind.empty())
    fail(ErrorKind::kUsage, "Cannot log in to {}: HADOOP_TOKEN_FILE_LOCATION names no token of it.", endpoint.shown());
  if (!endpoint.http_path.empty()) return std::make_shared<HttpMessages>(endpoint);
  bool connected = false;
  try {
    const std::shared_ptr<net::TSocket> socket = make_socket(endpoint);
    socket->setConnTimeout(kConnectMillis);
    socket->setRecvTimeout(kConnectMillis);
    socket->setSendTimeout(kReplyMillis);
    socket->setKeepAlive(true);
    socket->open();
    connected = true;
    const std::stop_callback interrupt(stop, [descriptor = socket->getSocketFD()] { shutdown(descriptor, SHUT_RDWR); });
    std::shared_ptr<net::TTransport> transport = std::make_shared<net::TBufferedTransport>(socket);
    if (endpoint.login != Login::kNone) transport = std::make_shared<SaslMessages>(transport, endpoint);
    socket->setRecvTimeout(kReplyMillis);
    return transport;
  } catch (const apache::thrift::TException& error) {
    throw_if_stopped(stop);
    fail(Setback::kUnreachable, "Cannot connect to {}: {}{}", endpoint.shown(), error.what(),
         connected ? " Check that it is set up for this kind of login and transport." : ".");
  }
}

}  // namespace ladle::hive
