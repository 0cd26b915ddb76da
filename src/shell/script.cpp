#include <cerrno>
#include <cstdio>
#include <cstring>
#include <thread>

#include "core/error.h"
#include "core/scoped.h"
#include "core/secret_names.h"
#include "core/strings.h"
#include "shell/console.h"

namespace ladle::shell {
namespace {

class ScriptConsole final : public Console {
 public:
  explicit ScriptConsole(const std::string& path) : name_(path.empty() ? "the input" : "'" + path + "'") {
    if (path.empty()) return;
    opened_.reset(std::fopen(path.c_str(), "re"));
    if (!opened_) fail(ErrorKind::kUsage, "Cannot read {}: {}.", name_, std::strerror(errno));
  }

  std::optional<std::string> read_command(const std::string& prompt) override {
    while (std::optional<std::string> line = read_line()) {
      if (line->starts_with(kByteOrderMark)) line->erase(0, kByteOrderMark.size());
      if (trim(*line).empty() || trim(*line).starts_with('#')) continue;
      say(prompt + masked_line(*line) + "\n");
      return line;
    }
    return std::nullopt;
  }

  std::optional<std::string> read_answer(const std::string& prompt, const std::string& old) override {
    say(prompt);
    std::optional<std::string> line = read_line();
    if (line && line->empty()) line = old;
    say(masked_answer(line.value_or("")) + "\n");
    return line;
  }

  std::optional<std::string> read_secret(const std::string& prompt) override {
    say(prompt);
    std::optional<std::string> line = read_line();
    say(fmt::format("{}\n", line.value_or("").empty() ? "" : kMasked));
    return line;
  }

  bool pause(std::chrono::milliseconds time) override {
    std::this_thread::sleep_for(time);
    return true;
  }

  std::vector<std::string> history() const override { return {}; }

 private:
  std::optional<std::string> read_line() {
    FILE* file = opened_ ? opened_.get() : stdin;
    std::string line;
    int c = std::getc(file);
    if (after_return_ && c == '\n') c = std::getc(file);
    for (; c != EOF && c != '\n' && c != '\r'; c = std::getc(file)) {
      if (line.size() == kLongestLine) fail(ErrorKind::kData, "A line of {} is longer than 1 MB.", name_);
      line += static_cast<char>(c);
    }
    if (std::ferror(file) != 0) fail(ErrorKind::kUsage, "Cannot read {}: {}.", name_, std::strerror(errno));
    if (line.contains('\0')) fail(ErrorKind::kData, "The shell reads UTF-8 text, which {} is not.", name_);
    if (c == EOF && line.empty()) return std::nullopt;
    after_return_ = c == '\r';
    return line;
  }

  std::string name_;
  Handle<FILE, std::fclose> opened_;
  bool after_return_ = false;
};

}  // namespace

void say(std::string_view text) {
  // A reader that has gone must not end a script half way.
  std::fwrite(text.begin(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::unique_ptr<Console> open_script(const std::string& path) { return std::make_unique<ScriptConsole>(path); }

}  // namespace ladle::shell
