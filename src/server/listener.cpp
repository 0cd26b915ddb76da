#include "server/listener.h"

#include <httplib.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "server/json_body.h"

namespace ladle::server {
namespace {

// Below the usual limit on open files, which the store and the runs need some of.
constexpr int kMostConnections = 900;
// A client that is still sending misses the refusal if its connection is cut, so this much is read and dropped.
constexpr size_t kMostBytesDropped = size_t{64} << 20;
constexpr size_t kRequestsPerConnection = 100'000;

// A connection keeps its thread while it idles, so in a pool a few clients that poll would starve the rest.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    const std::scoped_lock lock(mutex_);
    if (open_ == kMostConnections) return false;
    try {
      std::thread([this, serve = std::move(serve)] {
        serve();
        std::unique_lock ending(mutex_);
        --open_;
        std::notify_all_at_thread_exit(closed_, std::move(ending));
      }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++open_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [this] { return open_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  int open_ = 0;
};

bool read_request_body(const httplib::Request& sent, const httplib::ContentReader& content, size_t limit,
                       std::string& body) {
  if (sent.get_header_value_u64("Content-Length") > limit) return false;
  if (sent.is_multipart_form_data()) sqoop2::refuse(sqoop2::kInvalidRequest, "A request's body must be JSON.");
  bool fits = true;
  const bool is_whole = content([&](const char* bytes, size_t size) {
    fits = body.size() + size <= limit;
    if (fits) body.append(bytes, size);
    return fits;
  });
  if (fits && !is_whole) sqoop2::refuse(sqoop2::kInvalidRequest, "The request's body is cut short or encoded.");
  return fits;
}

void send_response(Response response, httplib::Response& reply) {
  reply.status = response.status;
  for (const auto& [name, value] : response.headers) reply.set_header(name, value);
  reply.set_content(std::move(response.body), response.content_type);
}

// `content` is null for a method that takes no body.
void serve_request(const Gate& gate, const httplib::Request& sent, httplib::Response& reply,
                   const httplib::ContentReader* content) {
  const RequestHead head{.method = sent.method,
                         .target = sent.target,
                         .host = sent.get_header_value_count("Host") == 1 ? sent.get_header_value("Host") : "",
                         .origin = sent.get_header_value("Origin"),
                         .fetch_site = sent.get_header_value("Sec-Fetch-Site"),
                         .authorization = sent.get_header_value("Authorization"),
                         .cookies = sent.get_header_value("Cookie")};
  const auto read_body = [&](Request& request, size_t limit) {
    request.client_gone = sent.is_connection_closed;
    return content == nullptr || read_request_body(sent, *content, limit, request.body);
  };
  send_response(gate.answer(head, read_body), reply);
}

void route_through(const Gate& gate, const std::atomic<bool>& is_stopping, httplib::Server& server) {
  server.set_pre_routing_handler([&](const httplib::Request& sent, httplib::Response& reply) {
    // The library serves a connection for as long as its client keeps asking, and closes it after an error.
    if (is_stopping) {
      send_response(error_response(503, sqoop2::kOtherFailure, "The server is stopping."), reply);
      return httplib::Server::HandlerResponse::Handled;
    }
    auto& amended = const_cast<httplib::Request&>(sent);
    amended.ranges.clear();
    // The library would take all that follows such a request for its body, the next request included.
    if (!sent.has_header("Content-Length") && !sent.has_header("Transfer-Encoding"))
      amended.set_header("Content-Length", "0");
    if (sent.method == "POST" || sent.method == "PUT") return httplib::Server::HandlerResponse::Unhandled;
    serve_request(gate, sent, reply, nullptr);
    return httplib::Server::HandlerResponse::Handled;
  });
  const auto with_body = [&gate](const httplib::Request& sent, httplib::Response& reply,
                                 const httplib::ContentReader& content) { serve_request(gate, sent, reply, &content); };
  constexpr const char* kAnyPath = R"([\s\S]*)";
  server.Post(kAnyPath, with_body).Put(kAnyPath, with_body);
}

}  // namespace

struct Serving {
  /// Returns the port.
  int start(const std::string& host, int port) {
    server->new_task_queue = [] { return new ThreadPerConnection; };
    // The library's own option would let a second server share the port.
    server->set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    errno = EADDRNOTAVAIL;
    const int bound = port == 0 ? server->bind_to_any_port(host) : port;
    if (bound < 0 || (port != 0 && !server->bind_to_port(host, port)))
      fail(ErrorKind::kUsage, "Cannot listen on port {} of {}: {}.", port, host, std::strerror(errno));
    thread = std::jthread([this] { server->listen_after_bind(); });
    server->wait_until_ready();
    return bound;
  }

  std::unique_ptr<httplib::Server> server;
  std::atomic<bool> is_stopping = false;
  std::jthread thread;
};

Listener::Listener(const Settings& settings, const Identity* identity, const Gate& gate)
    : serving_(std::make_unique<Serving>()) {
  if (identity != nullptr) {
    serving_->server = std::make_unique<httplib::SSLServer>(
        [identity](httplib::tls::ctx_t context) { return identity->install(*static_cast<SSL_CTX*>(context)); });
  } else {
    serving_->server = std::make_unique<httplib::Server>();
  }
  httplib::Server& server = *serving_->server;
  if (!server.is_valid()) fail(ErrorKind::kUsage, "OpenSSL refuses the key store's certificate or key as too weak.");
  server.set_tcp_nodelay(true)
      .set_keep_alive_max_count(kRequestsPerConnection)
      .set_payload_max_length(kMostBytesDropped);
  route_through(gate, serving_->is_stopping, server);
  serving_->start(settings.address, settings.port);
}

Listener::~Listener() {
  serving_->is_stopping = true;
  serving_->server->stop();
}

MetricsListener::MetricsListener(const std::string& host, int port, std::function<std::string()> page)
    : serving_(std::make_unique<Serving>(std::make_unique<httplib::Server>())) {
  // An idle connection would hold up the end.
  serving_->server->set_keep_alive_max_count(1).set_payload_max_length(0).Get(
      "/metrics", [page = std::move(page)](const httplib::Request& /*sent*/, httplib::Response& reply) {
        reply.set_content(page(), "text/plain; version=0.0.4; charset=utf-8");
      });
  port_ = serving_->start(host, port);
}

MetricsListener::~MetricsListener() { serving_->server->stop(); }

}  // namespace ladle::server
