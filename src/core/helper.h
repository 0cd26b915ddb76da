#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"

namespace ladle {

/// Neither end reaches a program that is started, unless it is handed over.
struct Pipe {
  Pipe();
  Descriptor reading;
  Descriptor writing;
};

/// A program that works for us until its input is closed, which also happens if we are killed. It gets no variable that
/// holds a secret. What it prints is logged under --verbose.
class Helper {
 public:
  /// Without an `output`, its standard output is logged too. Throws a usage Error if it cannot be started.
  Helper(std::vector<std::string> command, int input, std::optional<int> output = std::nullopt);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  /// Its input should be closed by now. It has a few seconds to end, and is then killed.
  ~Helper();

  /// Kills it, and any process that it has started.
  void kill() const;
  /// Once it has stopped answering: the rest of a sentence such as "It ended", with any signal and what it last
  /// printed.
  std::string ending() const;

 private:
  pid_t id_ = 0;
  /// Ready when it has closed its standard error.
  std::shared_future<std::string> last_words_;
};

}  // namespace ladle
