#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "catalog/hive/endpoint.h"
#include "format/thrift_value.h"

/// Calls in Thrift's binary protocol, on untyped values. A structure that is read and sent back keeps every field,
/// which code generated from one version of Hive's interface would not do for another.
namespace ladle::hive::thrift {

using ladle::thrift::Value;

/// The service is too old for the call.
class UnknownMethod : public Error {
 public:
  explicit UnknownMethod(const std::string& message) : Error(ErrorKind::kUsage, message) {}
};

/// One connection, for one thread at a time.
class Client {
 public:
  /// Connects and logs in. `stop` can end that, but no call, which may be a part of a commit.
  Client(const Endpoint& endpoint, const std::stop_token& stop);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  /// Returns the reply: field 0 is the result, and any other an exception that the method declares.
  Value call(const std::string& method, Value::Fields arguments);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ladle::hive::thrift
