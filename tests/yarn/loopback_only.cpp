// Preloaded into Hadoop, some of whose servers cannot be told where to listen: "any address" becomes loopback.

#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int bind(int socket, const sockaddr* address, socklen_t size) noexcept {
  const auto real = reinterpret_cast<decltype(&bind)>(dlsym(RTLD_NEXT, "bind"));
  if (address->sa_family != AF_INET) return real(socket, address, size);
  sockaddr_in changed{};
  std::memcpy(&changed, address, sizeof changed);
  if (changed.sin_addr.s_addr == INADDR_ANY) changed.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return real(socket, reinterpret_cast<const sockaddr*>(&changed), sizeof changed);
}
