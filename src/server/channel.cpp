#include "server/channel.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/process.h"
#include "core/scoped.h"

namespace ladle::server {
namespace {

// Returns our end of the socket that is the process's standard input.
int spawn_task(pid_t& id) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(ErrorKind::kTransient, "Cannot start a process: {}.", std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const ScopeExit release([&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
  });
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  // In a group of its own, a Ctrl-C reaches it only through the server.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<std::string> words = {"ladle", "server", "task"};
  // This is the server's own release, even once another has been installed in its place.
  if (const int error = posix_spawn(&id, "/proc/self/exe", &actions, &attributes, pointers_to(words).data(), environ)) {
    close(ends[0]);
    fail(ErrorKind::kTransient, "Cannot start a process: {}.", std::strerror(error));
  }
  return ends[0];
}

}  // namespace

Channel::~Channel() { close(socket_); }

void Channel::send(const sqoop2::Json& message) const {
  const std::string line = sqoop2::json_text(message) + "\n";
  for (std::string_view left = line; !left.empty();) {
    const ssize_t sent = ::send(socket_, left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    left.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::optional<sqoop2::Json> Channel::receive(std::chrono::milliseconds wait) {
  while (!received_.contains('\n')) {
    pollfd readable{.fd = socket_, .events = POLLIN};
    if (closed_ || poll(&readable, 1, static_cast<int>(wait.count())) <= 0) return std::nullopt;
    std::array<char, 16'384> piece{};
    const ssize_t size = read(socket_, piece.data(), piece.size());
    closed_ = size == 0 || (size < 0 && errno != EINTR);
    received_.append(piece.data(), std::max<ssize_t>(size, 0));
  }
  const std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return sqoop2::parse_json(line);
}

TaskProcess::TaskProcess() : channel_(spawn_task(id_)) {}

TaskProcess::~TaskProcess() {
  if (id_ == 0) return;
  kill();
  waitpid(id_, nullptr, 0);
}

void TaskProcess::kill() const {
  if (id_ == 0) return;
  // Its group may be yet to form.
  ::kill(id_, SIGKILL);
  ::kill(-id_, SIGKILL);
}

std::string TaskProcess::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFSIGNALED(status) ? fmt::format("was ended by signal {}", WTERMSIG(status))
                             : fmt::format("ended with status {}", WEXITSTATUS(status));
}

}  // namespace ladle::server
