#include "catalog/hive/thrift.h"

#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>

#include "catalog/hive/kerberos.h"
#include "catalog/hive/transport.h"
#include "core/error.h"
#include "core/setback.h"

namespace ladle::hive::thrift {

namespace wire = apache::thrift::protocol;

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
    write_value(protocol, Value::structure(std::move(arguments)));
    protocol.getTransport()->flush();

    std::string answered;
    wire::TMessageType kind = wire::T_REPLY;
    int32_t number = 0;
    protocol.readMessageBegin(answered, kind, number);
    Value reply = ladle::thrift::read_structure(protocol);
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
