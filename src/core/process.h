#pragma once

#include <sys/types.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/strings.h"

/// For starting other programs.
namespace ladle {

/// Arguments or variables as posix_spawn takes them. They point into `words`.
inline std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A standard stream of a new process: one of our descriptors, or a file. A file for output is emptied first.
using StandardStream = std::variant<int, std::filesystem::path>;

/// Starts the program `words[0]` with just these variables, and with that input, output and error stream. If
/// `detached`, it leads a process group of its own. Throws a usage Error if it cannot be started.
pid_t start_process(std::vector<std::string> words, std::vector<std::string> variables,
                    const std::array<StandardStream, 3>& streams, bool detached);

/// Where Java's programs are looked for: in $JAVA_HOME, and then along $PATH.
std::vector<std::string> java_folders();

/// A folder in $TMPDIR that only this user can enter. It is removed with its contents.
class TemporaryFolder {
 public:
  /// Throws a usage Error if it cannot be made.
  explicit TemporaryFolder(std::string_view prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct Command {
  /// The program's path, and its arguments.
  std::vector<std::string> words;
  /// NAME=VALUE, on top of this process's environment.
  std::vector<std::string> variables;
  /// The files for its standard output and standard error, which may be the same.
  std::filesystem::path output;
  std::filesystem::path errors;
  /// In a process group of its own, which a Ctrl-C at the terminal does not reach.
  bool detached = false;
};

/// A command that runs with no input. Destroying this kills it.
class ChildProcess {
 public:
  /// Throws a usage Error if it cannot be started.
  explicit ChildProcess(Command command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Whether it succeeded. Nothing while it runs, unless told to `wait`.
  std::optional<bool> outcome(bool wait = false);

 private:
  pid_t id_ = 0;
  bool detached_;
  std::optional<bool> outcome_;
};

/// Runs it with no input, and returns whether it succeeded. Throws a usage Error if it cannot be started.
bool run_command(Command command);

}  // namespace ladle
