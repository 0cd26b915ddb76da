#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/secret.h"
#include "storage/http/client.h"

/// FTP, FTPS and SFTP on libcurl.
namespace ladle::ftp {

enum class Protocol : uint8_t { kFtp, kFtps, kSftp };

struct Server {
  Protocol protocol = Protocol::kFtp;
  /// HOST or HOST:PORT. FTPS starts with TLS on port 990, and asks for it on any other.
  std::string address;
  std::string user;
  std::optional<Secret> password;
  /// For FTP: the server opens the connections for data.
  bool is_active = false;
  /// For FTPS. Only `authorities` and `verify_host_name` are used.
  http::Options tls;
  /// For SFTP. Without a key file, the agent's keys count.
  std::string known_hosts;
  std::string key_file;
};

struct Request {
  /// One that ends in a slash is a folder. FTP takes one that starts with none as relative, and enters no folder for
  /// it.
  std::string path;
  /// Commands to send before the transfer. The server may refuse one that starts with '*'.
  std::vector<std::string> commands;
  /// Commands to send once the type of the transfer is set.
  std::vector<std::string> late_commands;
  /// For a folder, in place of LIST.
  std::string lister;

  /// Is given the file or the listing. With neither this nor `upload`, the server is only asked about the path.
  std::function<void(std::string_view)> receive;
  /// The first byte and the count.
  std::optional<std::pair<int64_t, int64_t>> range;
  /// The server turns it into lines of ASCII, and they end in \n. Any other \r is kept. The connection stays in that
  /// mode, so a Client that has fetched text must fetch no binary file.
  bool is_text = false;
  /// For a server that cannot tell a file's size.
  bool skips_size = false;
  std::optional<std::string_view> upload;
  bool appends = false;

  /// Is shown each of FTP's commands with the last line of its reply.
  std::function<void(std::string_view command, std::string_view reply)> overhear;
  std::stop_token stop;
};

struct Reply {
  /// Of a file that was only asked about. The time is in seconds since 1970.
  std::optional<int64_t> size;
  std::optional<int64_t> modified;
  /// Where the login starts.
  std::string home;
};

/// The server is there, and will not do that. The message is its reason.
class Refusal : public Error {
 public:
  explicit Refusal(const std::string& reason) : Error(ErrorKind::kUsage, reason) {}
};

/// Keeps its connections for later requests. Thread-safe.
class Client {
 public:
  Client(Server server, int most_connections);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  const Server& server() const { return server_; }

  /// Throws a Refusal, a Setback if the connection fails, or a usage Error for a login, a host key or a certificate.
  /// What `receive` throws passes through.
  Reply perform(const Request& request);

 private:
  class Pool;
  class Transfer;

  Server server_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace ladle::ftp
