// Preloaded into the program, this makes its disk misbehave. A step is a sync or a rename.
//
//   KILL_AT_STEP=N    kills the program just before its Nth step
//   FAIL_AT_STEP=N    fails that step with the error number $FAIL_WITH
//   DISK_BYTES=N      fills the disk after N bytes
//   SHORT_WRITES=SEED cuts each write short, or interrupts it
//   DISK_TRACE=FILE   lists each write, sync and rename there
//   SENDS_COUNT=1     makes each message to a server a step too, which a kill follows before any answer is read
//
// Only writes in a workspace are touched.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <random>
#include <string>

namespace {

// The guard of a local static could itself make a system call.
std::atomic<void*> library_syscall = nullptr;

template <class... Arguments>
long real_call(long call, Arguments... arguments) {
  if (library_syscall == nullptr) library_syscall = dlsym(RTLD_NEXT, "syscall");
  return reinterpret_cast<decltype(&syscall)>(library_syscall.load())(call, arguments...);
}

std::optional<int64_t> setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : std::optional<int64_t>(std::stoll(text));
}

std::string path_of(int file) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored);
}

void trace(const std::string& event) {
  static const char* const path = std::getenv("DISK_TRACE");
  if (path == nullptr) return;
  static const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const std::string line = event + "\n";
  real_call(SYS_write, file, line.data(), line.size());
}

int refuse(int64_t error) {
  errno = static_cast<int>(error);
  return -1;
}

int64_t next_step() {
  static std::atomic<int64_t> steps = 0;
  return ++steps;
}

template <class... Arguments>
int step(const std::string& event, int call, Arguments... arguments) {
  const int64_t number = next_step();
  if (setting("KILL_AT_STEP") == number) std::raise(SIGKILL);
  if (setting("FAIL_AT_STEP") == number) return refuse(setting("FAIL_WITH").value_or(EIO));
  trace(event);
  return static_cast<int>(real_call(call, arguments...));
}

long sent(long result) {
  if (!setting("SENDS_COUNT")) return result;
  if (setting("KILL_AT_STEP") == next_step()) std::raise(SIGKILL);
  trace("send");
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" int fsync(int file) { return step("sync\t" + path_of(file), SYS_fsync, file); }
extern "C" int fdatasync(int file) { return step("sync\t" + path_of(file), SYS_fdatasync, file); }

extern "C" ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  return sent(real_call(SYS_sendto, socket, bytes, size, flags, nullptr, 0));
}
extern "C" ssize_t sendmsg(int socket, const msghdr* message, int flags) {
  return sent(real_call(SYS_sendmsg, socket, message, flags));
}

/// Takes the place of the C library's syscall(), by which the program renames. Its arguments are passed as these are.
extern "C" long watched_call(long call, long a, const char* b, long c, const char* d, long e,
                             long f) __asm__("syscall");

extern "C" long watched_call(long call, long a, const char* b, long c, const char* d, long e, long f) {
  if (call != SYS_renameat2) return real_call(call, a, b, c, d, e, f);
  return step(std::string("rename\t") + b + "\t" + d, SYS_renameat2, a, b, c, d, e);
}

extern "C" ssize_t write(int file, const void* bytes, size_t size) {
  const std::string path = path_of(file);
  if (!path.contains(".ladle/")) return real_call(SYS_write, file, bytes, size);
  if (const auto seed = setting("SHORT_WRITES")) {
    thread_local std::mt19937_64 random(*seed);
    if (random() % 4 == 0) return refuse(EINTR);
    size = std::min<size_t>(size, 1 + (random() % 5000));
  }
  if (const auto capacity = setting("DISK_BYTES")) {
    static std::atomic<int64_t> used = 0;
    const int64_t room = *capacity - used.fetch_add(static_cast<int64_t>(size));
    if (room <= 0) return refuse(ENOSPC);
    size = std::min<size_t>(size, room);
  }
  trace("write\t" + path);
  return real_call(SYS_write, file, bytes, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
