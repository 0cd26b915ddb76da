#include "db/postgres/conversation.h"

#include <algorithm>

#include "core/setback.h"
#include "db/event_bytes.h"
#include "db/postgres/messages.h"

namespace ladle::db::postgres {
namespace {

constexpr int kMomentMillis = 50;
constexpr size_t kBytesAtOnce = size_t{512} << 10;

[[noreturn]] void fail_conversation() { fail(Setback::kLost, "The connection to PostgreSQL was lost."); }

}  // namespace

void Conversation::send(char type, std::string_view body) {
  if (!stream_.send(message(type, body))) fail_conversation();
}

void Conversation::ask(std::string_view statements) { send('Q', std::string(statements) + '\0'); }

Conversation::Message Conversation::next() {
  while (true) {
    const std::string_view rest = received_.view().substr(taken_);
    const size_t size =
        rest.size() < kMessageHeaderBytes ? kMessageHeaderBytes : size_t{load_big<uint32_t>(&rest[1])} + 1;
    if (size < kMessageHeaderBytes) fail_malformed_event();
    if (rest.size() >= size) {
      taken_ += size;
      const std::string_view body = rest.substr(kMessageHeaderBytes, size - kMessageHeaderBytes);
      if (rest.front() == 'E') parse_error(body).raise();
      return {rest.front(), body};
    }
    received_.drop_front(std::exchange(taken_, 0));
    if (!stream_.receive(received_, std::max(size, kBytesAtOnce), kMomentMillis)) fail_conversation();
    if (received_.size() == rest.size()) return {};
  }
}

}  // namespace ladle::db::postgres
