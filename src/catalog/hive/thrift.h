#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/hive/endpoint.h"
#include "core/properties.h"

/// Calls in Thrift's binary protocol, on untyped values. A structure that is read and sent back keeps every field,
/// which code generated from one version of Hive's interface would not do for another.
namespace ladle::hive::thrift {

class Value {
 public:
  /// The codes on the wire.
  enum class Type : uint8_t {
    kAbsent = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15,
  };
  using Fields = std::vector<std::pair<int16_t, Value>>;

  static Value of(Type type, int64_t number);
  static Value flag(bool value) { return of(Type::kBool, value ? 1 : 0); }
  static Value string(std::string text);
  static Value structure(Fields fields);
  static Value list(Type of_type, std::vector<Value> items);
  static Value strings(std::span<const std::string> texts);
  static Value map(const Properties& entries);

  bool is_present() const { return type_ != Type::kAbsent; }
  /// These give zero or nothing for a value of another type, or an absent one.
  int64_t number() const { return number_; }
  const std::string& text() const { return text_; }
  const std::vector<Value>& items() const { return items_; }
  Properties entries() const;
  const Value& operator[](int16_t field) const;

  void set(int16_t field, Value value);

 private:
  friend class Codec;

  Type type_ = Type::kAbsent;
  Type key_type_ = Type::kAbsent;
  Type item_type_ = Type::kAbsent;
  int64_t number_ = 0;
  std::string text_;
  std::vector<Value> items_;  // A map's keys and values alternate.
  std::vector<int16_t> ids_;  // Of a structure's items.
};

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
