#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/http.h"
#include "server/negotiation.h"
#include "server/settings.h"

namespace ladle::server {

/// A request without its body. A header that is absent is empty.
struct RequestHead {
  std::string method;
  /// The path and query, as they were sent.
  std::string target;
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string authorization;
  std::string cookies;
};

/// Decides who may ask, and finds the route. Thread-safe.
class Gate {
 public:
  /// `is_certified` says which hosts the server's certificate is for; it may be empty.
  Gate(const Settings& settings, std::string token, std::vector<Route> routes,
       std::function<bool(const std::string&)> is_certified);

  /// Fills in a request's body and its `client_gone`. Returns false if the body is larger than the limit.
  using BodyReader = std::function<bool(Request&, size_t limit)>;

  /// The body is read only once the request has been admitted.
  Response answer(const RequestHead& head, const BodyReader& read_body) const;

 private:
  bool is_our_host(const std::string& header) const;
  bool is_cross_site(const RequestHead& head) const;
  /// Nothing if the client has not logged in.
  std::optional<std::string> user_of(const RequestHead& head, const Properties& query) const;
  Response dispatch(const RequestHead& head, const std::optional<Negotiation::Login>& login,
                    const BodyReader& read_body) const;
  Response demanding_login(Response response) const;

  const Settings& settings_;
  std::string token_;
  std::optional<Negotiation> negotiation_;
  std::string owner_;
  std::vector<Route> routes_;
  std::vector<std::vector<std::string>> patterns_;
  std::function<bool(const std::string&)> is_certified_;
};

}  // namespace ladle::server
