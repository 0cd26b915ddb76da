#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shell/grammar.h"

namespace ladle::shell {

inline constexpr size_t kLongestLine = 1 << 20;

/// Writes to standard output at once, so that it keeps its order with errors.
void say(std::string_view text);

/// Where commands and answers come from. Reading gives nothing at the end of the input, and throws an Error of kind
/// kCancelled on Ctrl-C.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  virtual ~Console() = default;

  virtual std::optional<std::string> read_command(const std::string& prompt) = 0;
  /// Enter alone gives `old` back.
  virtual std::optional<std::string> read_answer(const std::string& prompt, const std::string& old) = 0;
  virtual std::optional<std::string> read_secret(const std::string& prompt) = 0;
  /// Returns false if the user cut it short.
  virtual bool pause(std::chrono::milliseconds time) = 0;
  /// Oldest first.
  virtual std::vector<std::string> history() const = 0;
};

/// Reads lines from a file or, if `path` is empty, from standard input, and echoes them with their secrets masked.
std::unique_ptr<Console> open_script(const std::string& path);

/// Edits lines on the terminal, with completion, and keeps the commands that hold no secret in `history_file`.
/// From now on, Ctrl-C cancels the present or next reading or pause. A second one before that ends the process.
std::unique_ptr<Console> open_terminal(const std::string& history_file, Vocabulary vocabulary);

}  // namespace ladle::shell
