#include "core/helper.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/process.h"
#include "core/secret.h"
#include "core/secret_names.h"

namespace ladle {
namespace {

constexpr auto kTimeToEnd = std::chrono::seconds(3);
constexpr size_t kLongestLastWords = 400;

std::vector<std::string> environment_without_secrets() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string value(text.substr(text.find('=') + 1));
    const std::string name = lower(text.substr(0, text.find('=')));
    // A password such as "oracle" is also a part of many paths.
    const bool secret = (is_secret_name(name) && !name.ends_with("pwd")) ||
                        (!value.starts_with('/') && !name.ends_with("java_options") && redact(value) != value);
    if (!secret) variables.emplace_back(text);
  }
  return variables;
}

// Logs what it prints until it ends, and returns the last of it but for stack frames.
std::string follow_output(const Descriptor& output) {
  std::string words;
  std::string line;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(output.get(), buffer.data(), buffer.size())) != 0;) {
    if (size < 0 && errno != EINTR) break;
    for (const char c : std::string_view(buffer.data(), std::max<ssize_t>(size, 0))) {
      if (c != '\n' && line.size() < buffer.size()) line += c;
      if (c != '\n') continue;
      log::debug(line);
      if (!line.starts_with('\t')) words += " " + redact(line);
      words.erase(0, words.size() - std::min(words.size(), kLongestLastWords));
      line.clear();
    }
  }
  return std::string(trim(words));
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) < 0) fail(ErrorKind::kTransient, "Cannot make a pipe: {}.", std::strerror(errno));
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
}

Helper::Helper(std::vector<std::string> command, int input, std::optional<int> output) {
  Pipe printed;
  // In a group of its own, it outlives Ctrl-C and can clear up.
  id_ = start_process(std::move(command), environment_without_secrets(),
                      {input, output.value_or(printed.writing.get()), printed.writing.get()}, true);
  // Detached, since a child of its own could keep the pipe open.
  std::packaged_task<std::string()> follow([from = std::move(printed.reading)] { return follow_output(from); });
  last_words_ = follow.get_future().share();
  std::thread(std::move(follow)).detach();
}

Helper::~Helper() {
  last_words_.wait_for(kTimeToEnd);
  kill();
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Helper::kill() const { ::kill(-id_, SIGKILL); }

std::string Helper::ending() const {
  const std::string words = last_words_.wait_for(kTimeToEnd) == std::future_status::ready ? last_words_.get() : "";
  siginfo_t ending{};
  // A process closes its pipes a moment before it has ended.
  for (int tries = 0; tries < 100; ++tries) {
    if (waitid(P_PID, id_, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const bool killed = ending.si_pid != 0 && ending.si_code != CLD_EXITED;
  return (killed ? fmt::format(" by signal {}", ending.si_status) : "") + (words.empty() ? "." : ": " + words);
}

}  // namespace ladle
