#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/properties.h"

namespace apache::thrift::protocol {
class TProtocol;
}  // namespace apache::thrift::protocol

/// Thrift's values without generated classes, for Hive's calls and Parquet's metadata.
namespace ladle::thrift {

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
  /// Holds a structure as its bytes, and is good only for `compact`.
  static Value in_compact_form(const Value& structure);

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

void write_value(apache::thrift::protocol::TProtocol& to, const Value& value);
/// Only for the binary protocol. Throws Thrift's own exceptions.
Value read_structure(apache::thrift::protocol::TProtocol& from);

/// The bytes of a structure in the compact protocol.
std::string compact(const Value& value);

}  // namespace ladle::thrift
