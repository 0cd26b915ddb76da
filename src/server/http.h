#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/properties.h"

/// What a route sees of HTTP.
namespace ladle::server {

inline constexpr const char* kJsonType = "application/json; charset=\"UTF-8\"";
inline constexpr size_t kLargestBody = size_t{1} << 20;

struct Request {
  std::string method;
  /// What stands for each {name} of the route's pattern, still encoded.
  std::vector<std::string> arguments;
  Properties query;
  std::string body;
  /// As the client names itself, for the record. Never empty.
  std::string user;
  std::function<bool()> client_gone;
};

struct Response {
  int status = 200;
  std::string content_type = kJsonType;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

enum class Access : uint8_t {
  kToken,
  kPublic,
  /// For a page that holds no data, and asks for the token. Without one it is sent all the same, with the status 401.
  kPage,
};

struct Route {
  std::string method;
  /// Such as /sqoop/v1/job/{job}/start. The first route that matches is taken.
  std::string pattern;
  /// Called on any thread. What it throws becomes Sqoop's reply for an error.
  std::function<Response(const Request&)> handle;
  Access access = Access::kToken;
  /// If it is set, the route is in the OpenAPI description.
  std::string summary;
  size_t largest_body = kLargestBody;
  /// For that description: the names of its bodies' schemas, and of its query's parameters.
  std::string request_schema;
  std::string reply_schema;
  std::vector<std::string> parameters;
};

}  // namespace ladle::server
