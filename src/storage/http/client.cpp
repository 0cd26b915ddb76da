#include "storage/http/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "core/error.h"
#include "core/scoped.h"
#include "core/strings.h"

namespace ladle::http {
namespace {

constexpr size_t kLongestBody = size_t{256} << 20;
constexpr long kTransferBufferBytes = 256 << 10;
constexpr int kPollMilliseconds = 100;

// A multi handle owns the open connections, and lets a transfer be driven a step at a time.
using Connections = Handle<CURLM, curl_multi_cleanup>;

std::string origin_of(const std::string& url) { return url.substr(0, url.find_first_of("/?", url.find("://") + 3)); }

bool is_lasting(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT ||
         code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_AUTH_ERROR;
}

}  // namespace

class Client::Shared {
 public:
  explicit Shared(Options options) : options_(std::move(options)) {}

  const Options& options() const { return options_; }

  Connections borrow() {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return Connections(curl_multi_init());
    Connections connections = std::move(idle_.back());
    idle_.pop_back();
    return connections;
  }

  void give_back(Connections connections) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(connections));
  }

  // libcurl's own jar cannot be shared between threads.
  std::string cookies(const std::string& origin) {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> pairs;
    for (const auto& [name, pair] : cookies_[origin]) pairs.push_back(pair);
    return join(pairs, "; ");
  }

  void set_cookie(const std::string& origin, std::string_view header) {
    const std::string_view pair = trim(header.substr(0, header.find(';')));
    const std::string name(pair.substr(0, pair.find('=')));
    const std::scoped_lock lock(mutex_);
    if (pair.size() > name.size() + 1) {
      cookies_[origin][name] = pair;
    } else {
      cookies_[origin].erase(name);
    }
  }

 private:
  Options options_;
  std::mutex mutex_;
  std::vector<Connections> idle_;
  std::map<std::string, std::map<std::string, std::string>> cookies_;
};

/// One request and its reply.
class Client::Exchange {
 public:
  Exchange(Shared& shared, const Request& request, Login login)
      : shared_(shared),
        connections_(shared.borrow()),
        easy_(curl_easy_init()),
        origin_(origin_of(request.url)),
        into_(request.into),
        stop_(request.stop) {
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    if (!shared.options().may_use_proxy || !request.url.starts_with("https:")) set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_USERAGENT, "ladle");
    set(CURLOPT_ERRORBUFFER, &reason_[0]);
    set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_BUFFERSIZE, kTransferBufferBytes);
    set(CURLOPT_UPLOAD_BUFFERSIZE, kTransferBufferBytes);
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(shared.options().connect_timeout.count()));
    if (const std::string cookies = shared.cookies(origin_); !cookies.empty()) set(CURLOPT_COOKIE, cookies.c_str());
    add_header("Expect:");
    for (const std::string& header : request.headers) add_header(header);
    set_trust(easy_.get(), shared.options());
    set_login(login);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  ~Exchange() {
    curl_multi_remove_handle(connections_.get(), easy_.get());
    easy_.reset();
    shared_.give_back(std::move(connections_));
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  void start() {
    set(CURLOPT_HTTPHEADER, headers_.get());
    curl_multi_add_handle(connections_.get(), easy_.get());
  }

  void resume() { curl_easy_pause(easy_.get(), CURLPAUSE_CONT); }

  /// Moves bytes until `enough` holds, or else until the exchange is over, and then returns false.
  template <class Condition>
  bool run_until(Condition enough) {
    const std::chrono::seconds patience = shared_.options().idle_timeout;
    auto last_moved = std::chrono::steady_clock::now();
    for (curl_off_t moved = bytes_moved(); !over_;) {
      int running = 0;
      curl_multi_perform(connections_.get(), &running);
      if (running == 0) {
        conclude();
        break;
      }
      if (enough()) return true;
      throw_if_stopped(stop_);
      const auto now = std::chrono::steady_clock::now();
      if (const curl_off_t total = bytes_moved(); std::exchange(moved, total) != total) last_moved = now;
      if (patience.count() > 0 && now - last_moved > patience) {
        fail(ErrorKind::kTransient, "{} has been silent for {} s.", origin_, patience.count());
      }
      curl_multi_poll(connections_.get(), nullptr, 0, kPollMilliseconds, nullptr);
    }
    return false;
  }

  Response finish() {
    run_until([] { return false; });
    return std::move(response_);
  }

 private:
  template <class Value>
  Value info(CURLINFO which) const {
    Value value{};
    curl_easy_getinfo(easy_.get(), which, &value);
    return value;
  }

  curl_off_t bytes_moved() const {
    return info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T);
  }

  void add_header(const std::string& header) {
    if (header.find_first_of("\r\n") != std::string::npos) {
      fail(ErrorKind::kUsage, "An HTTP header for {} holds a line break.", origin_);
    }
    headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
  }

  void set_login(Login login) {
    if (login == Login::kNone) return;
    const Options& options = shared_.options();
    set(CURLOPT_HTTPAUTH, login == Login::kBasic ? CURLAUTH_BASIC : CURLAUTH_NEGOTIATE);
    if (login == Login::kAws) set(CURLOPT_AWS_SIGV4, ("aws:amz:" + options.service).c_str());
    set(CURLOPT_USERNAME, login != Login::kNegotiate ? options.user.c_str() : "");
    set(CURLOPT_PASSWORD, login != Login::kNegotiate ? options.password.reveal().c_str() : "");
    set(CURLOPT_SERVICE_NAME, options.service.c_str());
  }

  static size_t receive(const char* bytes, size_t, size_t count, void* context) {
    auto& self = *static_cast<Exchange*>(context);
    Response& response = self.response_;
    response.status = static_cast<int>(self.info<long>(CURLINFO_RESPONSE_CODE));
    const bool in_place = !self.into_.empty() && response.ok();
    if (count > (in_place ? self.into_.size() - response.received : kLongestBody - response.body.size())) {
      return CURL_WRITEFUNC_ERROR;
    }
    if (in_place) {
      std::copy_n(bytes, count, self.into_.subspan(response.received).begin());
      response.received += count;
    } else {
      response.body.append(bytes, count);
    }
    return count;
  }

  void conclude() {
    over_ = true;
    int queued = 0;
    const CURLMsg* message = curl_multi_info_read(connections_.get(), &queued);
    const CURLcode code = message != nullptr ? message->data.result : CURLE_FAILED_INIT;
    if (code == CURLE_WRITE_ERROR) fail(ErrorKind::kData, "{} sent more than was asked for.", origin_);
    if (code != CURLE_OK) {
      std::string_view reason = trim(reason_[0] != '\0' ? &reason_[0] : curl_easy_strerror(code));
      if (reason.ends_with('.')) reason.remove_suffix(1);
      fail(is_lasting(code) ? ErrorKind::kUsage : ErrorKind::kTransient, "No answer from {}: {}.", origin_, reason);
    }
    response_.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
    if (const char* location = info<char*>(CURLINFO_REDIRECT_URL)) response_.location = location;
    curl_header* header = nullptr;
    for (size_t i = 0; curl_easy_header(easy_.get(), "Set-Cookie", i, CURLH_HEADER, -1, &header) == CURLHE_OK; ++i) {
      shared_.set_cookie(origin_, header->value);
    }
  }

  Shared& shared_;
  Connections connections_;
  Handle<curl_slist, curl_slist_free_all> headers_;
  Handle<CURL, curl_easy_cleanup> easy_;
  std::string origin_;
  std::span<char> into_;
  std::stop_token stop_;
  char reason_[CURL_ERROR_SIZE] = {};
  Response response_;
  bool over_ = false;
};

class Client::ChunkedUpload final : public Upload {
 public:
  ChunkedUpload(Shared& shared, const Request& request) : exchange_(shared, request, shared.options().login) {
    exchange_.set(CURLOPT_UPLOAD, 1L);
    exchange_.set(CURLOPT_READFUNCTION, &ChunkedUpload::supply);
    exchange_.set(CURLOPT_READDATA, this);
    exchange_.start();
  }

  bool write(std::string_view bytes) override {
    waiting_ = bytes;
    wake();
    return exchange_.run_until([&] { return paused_; });
  }

  Response finish() override {
    waiting_ = {};
    complete_ = true;
    wake();
    return exchange_.finish();
  }

 private:
  void wake() {
    if (std::exchange(paused_, false)) exchange_.resume();
  }

  static size_t supply(char* to, size_t, size_t room, void* context) {
    auto& self = *static_cast<ChunkedUpload*>(context);
    self.paused_ = self.waiting_.empty() && !self.complete_;
    if (self.paused_) return CURL_READFUNC_PAUSE;
    const size_t count = self.waiting_.copy(to, room);
    self.waiting_.remove_prefix(count);
    return count;
  }

  std::string_view waiting_;
  bool paused_ = false;
  bool complete_ = false;
  Exchange exchange_;
};

Client::Client(Options options) : shared_(std::make_unique<Shared>(std::move(options))) {}
Client::~Client() = default;

Response Client::send(const Request& request) {
  const auto attempt = [&](Login login) {
    Exchange exchange(*shared_, request, login);
    if (request.method == "PUT" || request.method == "POST") {
      exchange.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      exchange.set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.begin());
    }
    exchange.start();
    return exchange.finish();
  };
  // Hadoop's servers answer a Kerberos login with a cookie, which spares them checking a ticket for each request.
  const Login login = shared_->options().login;
  if (login == Login::kNegotiate && !shared_->cookies(origin_of(request.url)).empty()) {
    if (Response response = attempt(Login::kNone); response.status != kUnauthorized) return response;
  }
  return attempt(login);
}

std::unique_ptr<Upload> Client::start_upload(const Request& request) {
  return std::make_unique<ChunkedUpload>(*shared_, request);
}

void set_trust(void* easy, const Options& options) {
  if (!options.verify_host_name) curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  if (!options.authorities.empty()) {
    std::string pem = options.authorities;
    curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
    curl_easy_setopt(easy, CURLOPT_CAINFO_BLOB, &blob);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  } else if (static const std::string file = system_authorities_file(); !file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, file.c_str());
  }
}

std::string percent_encode(std::string_view text, std::string_view keep) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) || std::string_view("-._~").contains(c);
    encoded += plain || keep.contains(c) ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string system_authorities_file() {
  if (const char* file = std::getenv("SSL_CERT_FILE")) return file;
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::filesystem::exists(file)) return file;
  }
  return "";
}

}  // namespace ladle::http
