#include "storage/ftp/client.h"

#include <curl/curl.h>

#include <mutex>
#include <semaphore>

#include "core/scoped.h"
#include "core/setback.h"
#include "core/strings.h"
#include "core/visible_text.h"

namespace ladle::ftp {
namespace {

constexpr long kBufferBytes = 1 << 20;
constexpr long kConnectSeconds = 30;
// A mainframe may have to fetch a tape first.
constexpr long kSilentSeconds = 900;
constexpr int kFirstLastingReply = 500;

using Easy = Handle<CURL, curl_easy_cleanup>;
using Lines = Handle<curl_slist, curl_slist_free_all>;

void require_one_line(std::string_view text) {
  if (text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos)
    fail(ErrorKind::kUsage, "'{}' has a line break, which FTP and SFTP cannot carry.", visible(text));
}

Lines lines_of(const std::vector<std::string>& commands) {
  Lines lines;
  for (const std::string& command : commands) {
    require_one_line(command);
    lines.reset(curl_slist_append(lines.release(), command.c_str()));
  }
  return lines;
}

// libcurl's own text mode would turn a carriage return within a line into a line break, so it is not told of ours.
std::vector<std::string> late_commands_of(const Request& request) {
  std::vector<std::string> commands = request.late_commands;
  if (request.is_text) commands.insert(commands.begin(), "TYPE A");
  return commands;
}

std::string url_of(const Server& server, const std::string& path) {
  require_one_line(path);
  const std::string escaped = http::percent_encode(path, "/");
  if (server.protocol == Protocol::kSftp) return "sftp://" + server.address + escaped;
  const bool starts_with_tls = server.protocol == Protocol::kFtps && server.address.ends_with(":990");
  return fmt::format("{}://{}/{}", starts_with_tls ? "ftps" : "ftp", server.address, escaped);
}

}  // namespace

/// Each handle has one connection.
class Client::Pool {
 public:
  explicit Pool(int most) : free_(most) {}

  Easy borrow() {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    free_.acquire();
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return Easy(curl_easy_init());
    Easy easy = std::move(idle_.back());
    idle_.pop_back();
    return easy;
  }

  void give_back(Easy easy) {
    curl_easy_reset(easy.get());
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(easy));
    free_.release();
  }

 private:
  std::counting_semaphore<> free_;
  std::mutex mutex_;
  std::vector<Easy> idle_;
};

class Client::Transfer {
 public:
  Transfer(const Server& server, const Request& request, CURL* easy)
      : server_(server),
        request_(request),
        easy_(easy),
        commands_(lines_of(request.commands)),
        late_commands_(lines_of(late_commands_of(request))),
        unsent_(request.upload.value_or("")) {
    set(CURLOPT_URL, url_of(server, request.path).c_str());
    set(CURLOPT_PROTOCOLS_STR, "ftp,ftps,sftp");
    set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_SERVER_RESPONSE_TIMEOUT, kSilentSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    set_login();
    set_work();
    set_callbacks();
  }

  Reply run() {
    const CURLcode code = curl_easy_perform(easy_);
    if (failure_) std::rethrow_exception(failure_);
    throw_if_stopped(request_.stop);
    if (code != CURLE_OK) fail_for(code);
    if (holds_return_) request_.receive("\r");
    const auto known = [this](CURLINFO which) {
      const auto value = info<curl_off_t>(which);
      return value < 0 ? std::nullopt : std::optional<int64_t>(value);
    };
    const char* home = info<const char*>(CURLINFO_FTP_ENTRY_PATH);
    return {.size = known(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T),
            .modified = known(CURLINFO_FILETIME_T),
            .home = home == nullptr ? "" : home};
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  template <class Value>
  Value info(CURLINFO which) const {
    Value value{};
    curl_easy_getinfo(easy_, which, &value);
    return value;
  }

  void set_login() {
    set(CURLOPT_USERNAME, server_.user.c_str());
    set(CURLOPT_PASSWORD, server_.password.value_or(Secret()).reveal().c_str());
    if (server_.is_active) set(CURLOPT_FTPPORT, "-");
    if (server_.protocol == Protocol::kFtps) {
      set(CURLOPT_USE_SSL, CURLUSESSL_ALL);
      http::set_trust(easy_, server_.tls);
    }
    if (server_.protocol != Protocol::kSftp) return;
    set(CURLOPT_SSH_KNOWNHOSTS, server_.known_hosts.c_str());
    long ways = CURLSSH_AUTH_AGENT;
    if (server_.password) ways = CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD;
    if (!server_.key_file.empty()) {
      ways |= CURLSSH_AUTH_PUBLICKEY;
      set(CURLOPT_SSH_PRIVATE_KEYFILE, server_.key_file.c_str());
    }
    set(CURLOPT_SSH_AUTH_TYPES, ways);
    // As with any other client, the server's umask then decides.
    set(CURLOPT_NEW_FILE_PERMS, 0666L);
    set(CURLOPT_NEW_DIRECTORY_PERMS, 0777L);
  }

  void set_work() {
    set(CURLOPT_FTP_FILEMETHOD, request_.path.starts_with('/') ? CURLFTPMETHOD_SINGLECWD : CURLFTPMETHOD_NOCWD);
    set(CURLOPT_QUOTE, commands_.get());
    set(CURLOPT_PREQUOTE, late_commands_.get());
    if (!request_.lister.empty()) set(CURLOPT_CUSTOMREQUEST, request_.lister.c_str());
    if (const auto range = request_.range)
      set(CURLOPT_RANGE, fmt::format("{}-{}", range->first, range->first + range->second - 1).c_str());
    set(CURLOPT_IGNORE_CONTENT_LENGTH, static_cast<long>(request_.skips_size || request_.is_text));
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    if (request_.upload) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(unsent_.size()));
      set(CURLOPT_APPEND, static_cast<long>(request_.appends));
    } else if (!request_.receive) {
      set(CURLOPT_NOBODY, 1L);
      set(CURLOPT_FILETIME, static_cast<long>(!request_.path.ends_with('/')));
    }
  }

  void set_callbacks() {
    for (const CURLoption context : {CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_XFERINFODATA, CURLOPT_DEBUGDATA})
      set(context, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](const char* bytes, size_t, size_t count, Transfer* self) {
          return self->guarded([&] { self->deliver({bytes, count}); }) ? count : CURL_WRITEFUNC_ERROR;
        });
    set(
        CURLOPT_READFUNCTION, +[](char* to, size_t, size_t room, Transfer* self) {
          const size_t count = self->unsent_.copy(to, room);
          self->unsent_.remove_prefix(count);
          return count;
        });
    set(CURLOPT_NOPROGRESS, 0L);
    set(
        CURLOPT_XFERINFOFUNCTION, +[](Transfer* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          return static_cast<int>(self->request_.stop.stop_requested());
        });
    // Only this shows the server's own words.
    set(CURLOPT_VERBOSE, static_cast<long>(server_.protocol != Protocol::kSftp));
    set(
        CURLOPT_DEBUGFUNCTION, +[](CURL*, curl_infotype type, const char* bytes, size_t count, Transfer* self) {
          if (type == CURLINFO_HEADER_IN || type == CURLINFO_HEADER_OUT)
            self->guarded([&] { self->note(type, trim({bytes, count})); });
          return 0;
        });
  }

  void deliver(std::string_view bytes) {
    if (!request_.receive) return;
    if (!request_.is_text) {
      request_.receive(bytes);
      return;
    }
    std::string text = holds_return_ ? "\r" : "";
    text += bytes;
    holds_return_ = text.ends_with('\r');
    if (holds_return_) text.pop_back();
    request_.receive(replace_all(text, "\r\n", "\n"));
  }

  bool guarded(const std::function<void()>& step) {
    try {
      if (!failure_) step();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  void note(curl_infotype type, std::string_view line) {
    if (type == CURLINFO_HEADER_OUT) {
      command_ = line;
      return;
    }
    const std::optional<int> code = parse_integer<int>(line.substr(0, 3));
    if (!code || line.substr(3).starts_with('-')) return;
    if (request_.overhear) request_.overhear(command_, line);
    if (command_ != "QUIT" && command_ != "ABOR") std::tie(reply_code_, reply_) = std::pair(*code, visible(line));
  }

  [[noreturn]] void fail_for(CURLcode code) const {
    std::string reason =
        reply_code_ >= 400 ? reply_ : std::string(trim(reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(code)));
    if (!reason.ends_with('.')) reason += '.';
    const std::string& address = server_.address;
    const bool is_sftp = server_.protocol == Protocol::kSftp;
    switch (code) {
      case CURLE_LOGIN_DENIED:
        if (reply_code_ >= 400 && reply_code_ < kFirstLastingReply) break;
        fail(ErrorKind::kUsage, "{} refuses the login of '{}': {}", address, server_.user, reason);
      case CURLE_PEER_FAILED_VERIFICATION:
        if (is_sftp) fail_for_host_key();
        fail(ErrorKind::kUsage,
             "The certificate of {} is not trusted: {} To trust it, set ssl.client.truststore.location.", address,
             reason);
      case CURLE_USE_SSL_FAILED: fail(ErrorKind::kUsage, "{} does not take TLS: {}", address, reason);
      case CURLE_URL_MALFORMAT:
      case CURLE_SSL_CACERT_BADFILE: fail(ErrorKind::kUsage, "Cannot reach {}: {}", address, reason);
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_CONNECT: fail(Setback::kUnreachable, "Cannot reach {}: {}", address, reason);
      case CURLE_REMOTE_ACCESS_DENIED:
      case CURLE_REMOTE_FILE_NOT_FOUND:
      case CURLE_REMOTE_FILE_EXISTS:
      case CURLE_REMOTE_DISK_FULL:
      case CURLE_QUOTE_ERROR:
        if (is_sftp) throw Refusal(reason);
        break;
      default: break;
    }
    if (reply_code_ >= kFirstLastingReply) throw Refusal(reason);
    fail(Setback::kLost, "The connection to {} failed: {}", address, reason);
  }

  [[noreturn]] void fail_for_host_key() const {
    const size_t colon = server_.address.rfind(':');
    const bool has_port = colon != std::string::npos && !server_.address.ends_with(']');
    fail(
        ErrorKind::kUsage,
        "The host key of {0} is not in '{1}', or has changed. Once its owner has confirmed the key, remove any old one "
        "and run: ssh-keyscan {2} >> '{1}'",
        server_.address, server_.known_hosts,
        has_port ? fmt::format("-p {} {}", server_.address.substr(colon + 1), server_.address.substr(0, colon))
                 : server_.address);
  }

  const Server& server_;
  const Request& request_;
  CURL* easy_;
  Lines commands_;
  Lines late_commands_;
  std::string_view unsent_;
  /// The text so far ends in a carriage return, which a line feed may follow.
  bool holds_return_ = false;
  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::string command_;
  int reply_code_ = 0;
  std::string reply_;
  std::exception_ptr failure_;
};

Client::Client(Server server, int most_connections)
    : server_(std::move(server)), pool_(std::make_unique<Pool>(most_connections)) {
  if (server_.address.empty() || server_.address.find_first_of("/?#@ ") != std::string::npos)
    fail(ErrorKind::kUsage, "An FTP or SFTP server is given as HOST or HOST:PORT.");
}

Client::~Client() = default;

Reply Client::perform(const Request& request) {
  Easy easy = pool_->borrow();
  const ScopeExit give_back([&] { pool_->give_back(std::move(easy)); });
  return Transfer(server_, request, easy.get()).run();
}

}  // namespace ladle::ftp
