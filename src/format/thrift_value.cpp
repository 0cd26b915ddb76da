#include "format/thrift_value.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>

namespace ladle::thrift {

namespace wire = apache::thrift::protocol;
using enum Value::Type;

Value Value::of(Type type, int64_t number) {
  Value value;
  value.type_ = type;
  value.number_ = number;
  return value;
}

Value Value::string(std::string text) {
  Value value = of(kString, 0);
  value.text_ = std::move(text);
  return value;
}

Value Value::structure(Fields fields) {
  Value value = of(kStruct, 0);
  for (auto& field : fields) value.set(field.first, std::move(field.second));
  return value;
}

Value Value::list(Type of_type, std::vector<Value> items) {
  Value value = of(kList, 0);
  value.item_type_ = of_type;
  value.items_ = std::move(items);
  return value;
}

Value Value::strings(std::span<const std::string> texts) {
  Value value = list(kString, {});
  for (const std::string& text : texts) value.items_.push_back(string(text));
  return value;
}

Value Value::map(const Properties& entries) {
  Value value = of(kMap, 0);
  value.key_type_ = value.item_type_ = kString;
  for (const auto& [name, text] : entries.entries())
    value.items_.insert(value.items_.end(), {string(name), string(text)});
  return value;
}

Value Value::in_compact_form(const Value& structure) {
  Value value = of(kStruct, 0);
  value.text_ = compact(structure);
  return value;
}

Properties Value::entries() const {
  Properties entries;
  for (size_t i = 0; i + 1 < items_.size(); i += 2) entries.set(items_[i].text_, items_[i + 1].text_);
  return entries;
}

const Value& Value::operator[](int16_t field) const {
  static const Value absent;
  const auto found = std::ranges::find(ids_, field);
  return found == ids_.end() ? absent : items_[found - ids_.begin()];
}

void Value::set(int16_t field, Value value) {
  if (const auto found = std::ranges::find(ids_, field); found != ids_.end()) {
    items_[found - ids_.begin()] = std::move(value);
  } else if (value.is_present()) {
    ids_.push_back(field);
    items_.push_back(std::move(value));
  }
}

class Codec {
 public:
  explicit Codec(wire::TProtocol& protocol) : protocol_(protocol) {}

  void write(const Value& value) {
    if (value.type_ == kStruct && !value.text_.empty()) {
      protocol_.getTransport()->write(reinterpret_cast<const uint8_t*>(value.text_.data()), value.text_.size());
      return;
    }
    const auto size = static_cast<uint32_t>(value.items_.size());
    switch (value.type_) {
      case kBool: protocol_.writeBool(value.number_ != 0); break;
      case kByte: protocol_.writeByte(static_cast<int8_t>(value.number_)); break;
      case kI16: protocol_.writeI16(static_cast<int16_t>(value.number_)); break;
      case kI32: protocol_.writeI32(static_cast<int32_t>(value.number_)); break;
      case kDouble:
      case kI64: protocol_.writeI64(value.number_); break;
      case kString: protocol_.writeString(value.text_); break;
      case kMap: protocol_.writeMapBegin(on_wire(value.key_type_), on_wire(value.item_type_), size / 2); break;
      case kSet:
      case kList: protocol_.writeListBegin(on_wire(value.item_type_), size); break;
      case kStruct: protocol_.writeStructBegin(""); break;
      case kAbsent: break;
    }
    for (size_t i = 0; i < size; ++i) {
      if (value.type_ == kStruct) protocol_.writeFieldBegin("", on_wire(value.items_[i].type_), value.ids_[i]);
      write(value.items_[i]);
    }
    if (value.type_ != kStruct) return;
    protocol_.writeFieldStop();
    protocol_.writeStructEnd();
  }

  Value read(wire::TType type) {
    const wire::TInputRecursionTracker depth(protocol_);
    Value value = Value::of(static_cast<Value::Type>(type), 0);
    wire::TType key = wire::T_STOP;
    wire::TType item = wire::T_STOP;
    uint32_t size = 0;
    switch (value.type_) {
      case kBool:
      case kByte: return Value::of(value.type_, number<int8_t>(&wire::TProtocol::readByte));
      case kI16: return Value::of(kI16, number<int16_t>(&wire::TProtocol::readI16));
      case kI32: return Value::of(kI32, number<int32_t>(&wire::TProtocol::readI32));
      case kDouble:
      case kI64: return Value::of(value.type_, number<int64_t>(&wire::TProtocol::readI64));
      case kString: protocol_.readString(value.text_); return value;
      case kStruct:
        for (std::string name;;) {
          int16_t id = 0;
          protocol_.readFieldBegin(name, item, id);
          if (item == wire::T_STOP) return value;
          value.set(id, read(item));
        }
      case kMap: protocol_.readMapBegin(key, item, size); break;
      case kSet:
      case kList: protocol_.readListBegin(item, size); break;
      default: throw wire::TProtocolException("a value has no known type");
    }
    value.key_type_ = static_cast<Value::Type>(key);
    value.item_type_ = static_cast<Value::Type>(item);
    for (uint32_t i = 0; i < size; ++i) {
      if (value.type_ == kMap) value.items_.push_back(read(key));
      value.items_.push_back(read(item));
    }
    return value;
  }

 private:
  static wire::TType on_wire(Value::Type type) { return static_cast<wire::TType>(type); }

  template <class T>
  int64_t number(uint32_t (wire::TProtocol::*reader)(T&)) {
    T value = 0;
    (protocol_.*reader)(value);
    return value;
  }

  wire::TProtocol& protocol_;
};

void write_value(wire::TProtocol& to, const Value& value) { Codec(to).write(value); }
Value read_structure(wire::TProtocol& from) { return Codec(from).read(wire::T_STRUCT); }

std::string compact(const Value& value) {
  const auto bytes = std::make_shared<apache::thrift::transport::TMemoryBuffer>();
  wire::TCompactProtocol protocol(bytes);
  write_value(protocol, value);
  return bytes->getBufferAsString();
}

}  // namespace ladle::thrift
