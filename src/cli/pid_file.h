#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace ladle::cli {

/// A file with this process's id, which it keeps locked. The lock, and not the number, says who holds it, so a file
/// that a killed process left can never get another one stopped.
class PidFile {
 public:
  /// Throws a usage Error if another process holds it.
  explicit PidFile(std::string path);
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;
  ~PidFile();

  /// These two are for other processes.
  static std::optional<pid_t> holder(const std::string& path);
  /// Sends it SIGTERM, and waits until it has let go. Returns false if there is none.
  static bool end_holder(const std::string& path);

 private:
  std::string path_;
  int file_;
};

}  // namespace ladle::cli
