#include "cli/pid_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/error.h"
#include "db/fence.h"
#include "store/private_file.h"

namespace ladle::cli {
namespace {

// A process that has been signalled gives up clearing up after ten seconds.
constexpr auto kHolderEndingWait = std::chrono::seconds(20);

}  // namespace

PidFile::PidFile(std::string path)
    : path_(std::move(path)), file_(store::open_private_file(path_, O_WRONLY | O_NOFOLLOW)) {
  struct flock lock{.l_type = F_WRLCK};
  const std::string line = fmt::format("{}\n", getpid());
  const bool is_ours = fcntl(file_, F_SETLK, &lock) == 0;
  if (is_ours && ftruncate(file_, 0) == 0 && write(file_, line.data(), line.size()) == std::ssize(line)) return;
  close(file_);
  if (is_ours) fail(ErrorKind::kUsage, "Cannot write '{}': {}.", path_, std::strerror(errno));
  fail(ErrorKind::kUsage, "The server is already started: see '{}'.", path_);
}

PidFile::~PidFile() {
  unlink(path_.c_str());
  close(file_);
}

std::optional<pid_t> PidFile::holder(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (file < 0 && errno == ENOENT) return std::nullopt;
  if (file < 0) fail(ErrorKind::kUsage, "Cannot read '{}': {}.", path, std::strerror(errno));
  struct flock lock{.l_type = F_WRLCK};
  const bool is_held = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(file);
  return is_held ? std::optional(lock.l_pid) : std::nullopt;
}

bool PidFile::end_holder(const std::string& path) {
  const std::optional<pid_t> id = holder(path);
  if (!id) return false;
  // A holder in another container has no id here.
  if (*id <= 0 || kill(*id, SIGTERM) != 0)
    fail(ErrorKind::kUsage, "The process that holds '{}' cannot be signalled.", path);
  if (!db::poll(kHolderEndingWait, {}, [&] { return holder(path) != id; }))
    fail(ErrorKind::kTransient, "Process {} has not ended after {} seconds.", *id, kHolderEndingWait.count());
  return true;
}

}  // namespace ladle::cli
