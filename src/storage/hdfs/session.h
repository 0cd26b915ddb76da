#pragma once

#include <atomic>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "storage/http/client.h"
#include "storage/patience.h"

namespace ladle::hdfs {

/// One WebHDFS operation.
struct Call {
  std::string_view method;
  /// The operation's name, and then its parameters as "&name=value".
  std::string operation;
  std::string path;
  /// For messages: "Cannot ACTION 'PATH'".
  std::string_view action;
};

/// HDFS's own refusal of a call.
class Refusal : public Error {
 public:
  Refusal(ErrorKind kind, const std::string& message, std::string exception)
      : Error(kind, message), exception_(std::move(exception)) {}
  /// The simple name of the Java exception.
  const std::string& exception() const { return exception_; }

 private:
  std::string exception_;
};

/// Finds the active NameNode and logs in to it. It repeats no failed call: callers do, through `patience`. Thread-safe.
class Session {
 public:
  Session(const std::string& scheme, const std::string& authority, const Properties& properties);

  const std::string& root() const { return root_; }
  Patience& patience() { return patience_; }

  /// A call that the NameNode answers itself. An empty answer is null.
  nlohmann::json ask(const Call& call);
  /// A call that it passes on to a DataNode, with no body. Returns the number of bytes put in `into`.
  size_t transfer(const Call& call, std::span<char> into = {});
  /// The same with a body. The reply must be given to `check`.
  std::unique_ptr<http::Upload> start_upload(const Call& call);

  /// Cancels the token that this session fetched, which the NameNode would otherwise keep for a day.
  void log_out() noexcept;

  /// Throws unless the reply tells of success.
  void check(const Call& call, const http::Response& reply);
  [[noreturn]] void fail_to(const Call& call, ErrorKind kind, std::string_view reason) const;

 private:
  http::Request request(const Call& call, std::string url, std::span<char> into = {}) const;
  http::Response send_to_active(const Call& call, const std::string& login, std::span<char> into);
  http::Response send_logged_in(const Call& call, std::span<char> into = {});
  std::string redirect_of(const Call& call, const http::Response& reply);
  std::string login_parameters();
  http::Client& client_for(std::string_view query);

  std::string root_;
  std::vector<std::string> addresses_;
  std::atomic<size_t> active_ = 0;
  std::vector<std::string> headers_;
  std::string proxy_parameter_;
  std::string user_parameter_;
  Patience patience_;
  http::Client plain_;
  http::Client negotiating_;

  bool has_password_;
  std::atomic<bool> uses_kerberos_;
  std::optional<Secret> given_token_;
  std::mutex mutex_;
  /// Fetched with Kerberos. It is empty if the server issues none.
  std::optional<Secret> own_token_;
};

}  // namespace ladle::hdfs
