#include "db/postgres/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>

#include "db/socket_wait.h"

namespace ladle::db::postgres {

Stream::Stream(PGconn* connection)
    : socket_(PQsocket(connection)), tls_(static_cast<SSL*>(PQsslStruct(connection, "OpenSSL"))) {
  if (tls_ != nullptr) SSL_set_read_ahead(tls_, 1);
}

Stream::~Stream() {
  if (tls_ != nullptr) SSL_set_read_ahead(tls_, 0);
}

bool Stream::send(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t sent = 0;
    const Outcome outcome = tls_ != nullptr
                                ? tls_outcome(SSL_write_ex(tls_, bytes.data(), bytes.size(), &sent))
                                : outcome_of(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), sent);
    if (outcome == Outcome::kClosed) return false;
    if (outcome == Outcome::kBlocked) wait_for_room(socket_);
    bytes.remove_prefix(sent);
  }
  return true;
}

bool Stream::receive(ByteBuffer& buffer, size_t limit, int patience_millis) {
  const size_t before = buffer.size();
  while (buffer.size() < limit) {
    if (drained_ && (buffer.size() > before || !wait_for_rows(socket_, patience_millis))) break;
    const size_t room = limit - buffer.size();
    char* to = buffer.reserve(room);
    size_t got = 0;
    const Outcome outcome = tls_ != nullptr ? tls_outcome(SSL_read_ex(tls_, to, room, &got))
                                            : outcome_of(recv(socket_, to, room, MSG_DONTWAIT), got);
    buffer.commit(to + got);
    if (outcome == Outcome::kClosed) return buffer.size() > before;
    drained_ = outcome == Outcome::kBlocked || (tls_ == nullptr && got < room);
  }
  return true;
}

void Stream::close() const { shutdown(socket_, SHUT_RDWR); }

Stream::Outcome Stream::outcome_of(ssize_t result, size_t& moved) {
  moved = std::max<ssize_t>(result, 0);
  if (result > 0) return Outcome::kMoved;
  return result < 0 && (errno == EAGAIN || errno == EINTR) ? Outcome::kBlocked : Outcome::kClosed;
}

Stream::Outcome Stream::tls_outcome(int result) const {
  if (result > 0) return Outcome::kMoved;
  const int error = SSL_get_error(tls_, result);
  ERR_clear_error();
  return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? Outcome::kBlocked : Outcome::kClosed;
}

}  // namespace ladle::db::postgres
