#include "db/socket_wait.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace ladle::db {
namespace {

constexpr int kLowWaterMark = 256 << 10;
// The end of a result seldom reaches the mark, so each result may wait this long once.
constexpr int kPatienceMillis = 2;

// Failure is harmless: a Unix socket has no TCP options, and a dead socket shows at the next read.
void set_option(int socket, int level, int name, int value) { setsockopt(socket, level, name, &value, sizeof value); }

bool wait(int socket, int16_t events, int timeout_millis) {
  pollfd watched{.fd = socket, .events = events, .revents = 0};
  int ready = 0;
  while ((ready = poll(&watched, 1, timeout_millis)) < 0 && errno == EINTR) {
  }
  return ready != 0;
}

}  // namespace

bool wait_for_rows(int socket, int patience_millis) {
  set_option(socket, SOL_SOCKET, SO_RCVLOWAT, kLowWaterMark);
  const bool ready = wait(socket, POLLIN, kPatienceMillis);
  set_option(socket, SOL_SOCKET, SO_RCVLOWAT, 1);
  return ready || wait(socket, POLLIN, patience_millis);
}

void wait_for_room(int socket) { wait(socket, POLLOUT, -1); }

void keep_alive(int socket) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 9);
}

}  // namespace ladle::db
