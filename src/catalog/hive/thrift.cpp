#include "catalog/hive/thrift.h"

#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>

#include <algorithm>

#include "catalog/hive/kerberos.h"
#include "catalog/hive/transport.h"
#include "core/error.h"
#include "core/setback.h"

namespace ladle::hive::thrift {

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
    const auto size = static_cast<uint32_t>(value.items_.size());
    switch (value.type_) {
      case kBool:
      case kByte: protocol_.writeByte(static_cast<int8_t>(value.number_)); break;
      case kI16: protocol_.writeI16(static_cast<int16_t>(value.number_)); break;
      case kI32: protocol_.writeI32(static_cast<int32_t>(value.number_)); break;
      case kDouble:
      case kI64: protocol_.writeI64(value.number_); break;
      case kString: protocol_.writeString(value.text_); break;
      case kMap: protocol_.writeMapBegin(on_wire(value.key_type_), on_wire(value.item_type_), size / 2); break;
      case kSet:
      case kList: protocol_.writeListBegin(on_wire(value.item_type_), size); break;
      case kStruct:
      case kAbsent: break;
    }
    for (size_t i = 0; i < size; ++i) {
      if (value.type_ == kStruct) protocol_.writeFieldBegin("", on_wire(value.items_[i].type_), value.ids_[i]);
      write(value.items_[i]);
    }
    if (value.type_ == kStruct) protocol_.writeFieldStop();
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

struct Client::State {
  Endpoint endpoint;
  Tickets tickets;
  std::unique_ptr<wire::TProtocol> protocol;
  int32_t calls = 0;
};

Client::Client(const Endpoint& endpoint, const std::stop_token& stop)
    : state_(std::make_unique<State>(endpoint, Tickets(endpoint))) {
  constexpr int32_t kLongestString = 256 << 20;
  const auto using_tickets = state_->tickets.use();
  state_->protocol =
      std::make_unique<wire::TBinaryProtocol>(open_transport(endpoint, stop), kLongestString, 0, true, true);
}

Client::~Client() = default;

Value Client::call(const std::string& method, Value::Fields arguments) {
  wire::TProtocol& protocol = *state_->protocol;
  const auto using_tickets = state_->tickets.use();
  try {
    protocol.writeMessageBegin(method, wire::T_CALL, ++state_->calls);
    Codec(protocol).write(Value::structure(std::move(arguments)));
    protocol.getTransport()->flush();

    std::string answered;
    wire::TMessageType kind = wire::T_REPLY;
    int32_t number = 0;
    protocol.readMessageBegin(answered, kind, number);
    Value reply = Codec(protocol).read(wire::T_STRUCT);
    if (kind != wire::T_EXCEPTION) return reply;
    const std::string failure =
        fmt::format("The call {} failed in {}: {}", method, state_->endpoint.shown(), reply[1].text());
    if (reply[2].number() == apache::thrift::TApplicationException::UNKNOWN_METHOD) throw UnknownMethod(failure);
    throw Error(ErrorKind::kUsage, failure);
  } catch (const apache::thrift::TException& error) {
    const bool is_first = state_->calls == 1;
    fail(is_first ? Setback::kUnreachable : Setback::kLost, "Lost the connection to {}: {}{}", state_->endpoint.shown(),
         error.what(), is_first ? " Check that it is set up for this kind of login and transport." : "");
  }
}

}  // namespace ladle::hive::thrift
