#include "storage/hdfs/session.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/environment.h"
#include "core/log.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs/addresses.h"
#include "storage/hdfs/tokens.h"
#include "storage/http/trust_store.h"

namespace ladle::hdfs {
namespace {

using nlohmann::json;

constexpr size_t kLongestReason = 400;

// Parts of the names of those exceptions that waiting does not cure. HDFS reports most passing faults as a plain
// IOException, so it is these that have to be listed.
constexpr auto kLasting = std::to_array<std::string_view>(
    {"AccessControl", "Authentication", "Authorization", "Security", "InvalidToken", "FileNotFound", "AlreadyExists",
     "ParentNotDirectory", "PathIs", "InvalidPath", "IllegalArgument", "Quota", "TooLong", "MaxDirectoryItems",
     "Snapshot", "Unsupported", "Param"});
// And what some plain IOExceptions say.
constexpr auto kLastingWords = std::to_array<std::string_view>(
    {"encryption zone", "minimum value", "exceeds maximum", "less than the required minimum", "snapshottable",
     "must divide block size", "Invalid path name", "DECRYPT_EEK"});

struct Complaint {
  std::string exception;
  std::string message;
};

// Empty unless the reply is JSON with a string at that pointer.
std::string string_in(const http::Response& reply, const std::string& pointer) {
  const json body = json::parse(reply.body, nullptr, false);
  const json::json_pointer where(pointer);
  return body.is_object() && body.contains(where) && body[where].is_string() ? body[where].get<std::string>() : "";
}

Complaint complaint_in(const http::Response& reply) {
  const std::string message = string_in(reply, "/RemoteException/message");
  return {.exception = string_in(reply, "/RemoteException/exception"),
          .message = message.substr(0, std::min(message.find('\n'), kLongestReason))};
}

bool is_lasting(int status, const std::string& exception, const std::string& message) {
  if (exception.empty()) return status < 500 && status != http::kTooManyRequests;
  return std::ranges::any_of(kLasting, [&](std::string_view part) { return exception.contains(part); }) ||
         std::ranges::any_of(kLastingWords, [&](std::string_view words) { return message.contains(words); });
}

// A standby that is shown a token wraps its complaint in another.
bool is_from_standby(const http::Response& reply) {
  if (reply.status < 400) return false;
  const Complaint complaint = complaint_in(reply);
  return complaint.exception.empty() ? reply.status >= 500
                                     : (complaint.exception + complaint.message).contains("StandbyException");
}

http::Options client_options(const std::vector<std::string>& addresses, const Properties& properties,
                             http::Login login) {
  http::Options options{.login = login};
  // A gateway such as Knox takes a password in place of Hadoop's own logins.
  if (const auto user = hadoop_value(properties, "ladle.hdfs.user"))
    options = {.login = http::Login::kBasic,
               .user = *user,
               .password = Secret(properties.get("ladle.hdfs.password").value_or(""))};
  if (std::ranges::any_of(addresses, [](const std::string& url) { return url.starts_with("https:"); }))
    http::add_hadoop_trust(properties, options);
  return options;
}

}  // namespace

Session::Session(const std::string& scheme, const std::string& authority, const Properties& properties)
    : root_(scheme + "://" + authority),
      addresses_(web_addresses(scheme, authority, properties)),
      headers_{"Content-Type: application/octet-stream",
               hadoop_value(properties, "dfs.webhdfs.rest-csrf.custom-header").value_or("X-XSRF-HEADER") + ": true"},
      user_parameter_("&user.name=" + http::percent_encode(hadoop_user())),
      patience_(properties),
      plain_(client_options(addresses_, properties, http::Login::kNone)),
      negotiating_(client_options(addresses_, properties, http::Login::kNegotiate)),
      has_password_(hadoop_value(properties, "ladle.hdfs.user").has_value()),
      uses_kerberos_(lower(hadoop_value(properties, "hadoop.security.authentication").value_or("")) == "kerberos") {
  if (const auto user = nonempty_variable("HADOOP_PROXY_USER"))
    proxy_parameter_ = "&doas=" + http::percent_encode(*user);
  given_token_ = given_hdfs_token(host_of(authority));
}

void Session::fail_to(const Call& call, ErrorKind kind, std::string_view reason) const {
  fail(kind, "Cannot {} '{}{}': {}", call.action, root_, call.path, reason);
}

http::Request Session::request(const Call& call, std::string url, std::span<char> into) const {
  return {.method = std::string(call.method), .url = std::move(url), .headers = headers_, .into = into};
}

http::Client& Session::client_for(std::string_view query) {
  return uses_kerberos_ && !query.contains("delegation=") ? negotiating_ : plain_;
}

http::Response Session::send_to_active(const Call& call, const std::string& login, std::span<char> into) {
  const std::string rest =
      fmt::format("/webhdfs/v1{}?op={}{}", http::percent_encode(call.path, "/"), call.operation, login);
  std::vector<std::string> reasons;
  ErrorKind kind = ErrorKind::kUsage;
  for (size_t first = active_, i = 0; i < addresses_.size(); ++i) {
    const size_t index = (first + i) % addresses_.size();
    try {
      http::Response reply = client_for(login).send(request(call, addresses_[index] + rest, into));
      patience_.note_answer();
      if (!is_from_standby(reply)) {
        active_ = index;
        return reply;
      }
      kind = ErrorKind::kTransient;
      reasons.push_back(reply.status >= 500
                            ? fmt::format("{} answered with HTTP status {}.", addresses_[index], reply.status)
                            : addresses_[index] + " is on standby.");
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kTransient) kind = error.kind();
      reasons.emplace_back(error.what());
    }
  }
  if (!patience_.has_answered()) {
    reasons.push_back(fmt::format(
        "If WebHDFS is elsewhere, give its URL as ladle.hdfs.url.{}; if it is off, set ladle.hdfs.client=libhdfs.",
        host_of(root_.substr(root_.find("//") + 2))));
  }
  fail_to(call, kind, join(reasons, " "));
}

// Without a token of ours, the NameNode would issue and log one for each call that it passes on to a DataNode.
std::string Session::login_parameters() {
  if (has_password_) return "";
  if (given_token_) return "&delegation=" + given_token_->reveal();
  if (!uses_kerberos_) return user_parameter_ + proxy_parameter_;
  const std::scoped_lock lock(mutex_);
  if (!own_token_) {
    const Call call{.method = "GET", .operation = "GETDELEGATIONTOKEN", .path = "/", .action = "log in to"};
    const http::Response reply = send_to_active(call, proxy_parameter_, {});
    if (reply.status == http::kUnauthorized) check(call, reply);
    own_token_ = Secret(string_in(reply, "/Token/urlString"));
  }
  return own_token_->reveal().empty() ? proxy_parameter_ : "&delegation=" + own_token_->reveal();
}

http::Response Session::send_logged_in(const Call& call, std::span<char> into) {
  const std::string login = login_parameters();
  http::Response reply = send_to_active(call, login, into);
  if (has_password_ || given_token_ || reply.status < 400) return reply;
  if (reply.status == http::kUnauthorized && login.starts_with(user_parameter_)) {
    uses_kerberos_ = true;
  } else if (const Complaint complaint = complaint_in(reply);
             uses_kerberos_ && (reply.status == http::kUnauthorized ||
                                (complaint.exception + complaint.message).contains("InvalidToken"))) {
    const std::scoped_lock lock(mutex_);
    own_token_.reset();
  } else {
    return reply;
  }
  return send_to_active(call, login_parameters(), into);
}

void Session::log_out() noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    const std::string token = std::exchange(own_token_, std::nullopt).value_or(Secret()).reveal();
    if (token.empty()) return;
    send_to_active(
        {.method = "PUT", .operation = "CANCELDELEGATIONTOKEN&token=" + token, .path = "/", .action = "log out of"},
        proxy_parameter_, {});
  } catch (const std::exception& error) {
    log::debug(error.what());
  }
}

void Session::check(const Call& call, const http::Response& reply) {
  if (reply.ok()) return;
  auto [exception, message] = complaint_in(reply);
  if (reply.status == http::kUnauthorized && exception.empty()) {
    if (has_password_) fail_to(call, ErrorKind::kUsage, "ladle.hdfs.user and ladle.hdfs.password were refused.");
    fail_to(call, ErrorKind::kUsage,
            given_token_ ? "the token in HADOOP_TOKEN_FILE_LOCATION was refused."
                         : "HDFS wants a Kerberos login, and no ticket was accepted. Run kinit or, for a gateway that "
                           "takes a password, set ladle.hdfs.user and ladle.hdfs.password.");
  }
  const bool lasting = is_lasting(reply.status, exception, message);
  if (exception.empty())
    message = fmt::format("the server answered with HTTP status {}, and not as WebHDFS does", reply.status);
  if (message.empty()) message = exception;
  if (!message.ends_with('.')) message += '.';
  // WebHDFS decrypts on the DataNode, as the user hdfs, which many sites keep from their keys.
  if (message.contains("DECRYPT_EEK")) message += " In this encryption zone, set ladle.hdfs.client=libhdfs.";
  const std::string whole = fmt::format("Cannot {} '{}{}': {}", call.action, root_, call.path, message);
  if (exception == "AccessControlException") throw Denied(whole);
  throw Refusal(lasting ? ErrorKind::kUsage : ErrorKind::kTransient, whole, exception);
}

json Session::ask(const Call& call) {
  const http::Response reply = send_logged_in(call);
  check(call, reply);
  json body = reply.body.empty() ? json() : json::parse(reply.body, nullptr, false);
  if (!body.is_null() && !body.is_object())
    fail_to(call, ErrorKind::kUsage, "the server does not answer as WebHDFS does.");
  return body;
}

std::string Session::redirect_of(const Call& call, const http::Response& reply) {
  if (reply.status != http::kTemporaryRedirect) {
    check(call, reply);
    fail_to(call, ErrorKind::kUsage, "the server named no DataNode.");
  }
  if (addresses_[active_].starts_with("https:") && !reply.location.starts_with("https:"))
    fail_to(call, ErrorKind::kUsage, "the server named a DataNode without TLS.");
  return reply.location;
}

size_t Session::transfer(const Call& call, std::span<char> into) {
  http::Response reply = send_logged_in(call, into);
  // HttpFS serves reads itself.
  if (reply.ok()) return reply.received;
  const std::string url = redirect_of(call, reply);
  try {
    reply = client_for(url).send(request(call, url, into));
  } catch (const Error& error) {
    fail_to(call, error.kind(), error.what());
  }
  check(call, reply);
  return reply.received;
}

std::unique_ptr<http::Upload> Session::start_upload(const Call& call) {
  const std::string url = redirect_of(call, send_logged_in(call));
  return client_for(url).start_upload(request(call, url));
}

}  // namespace ladle::hdfs
