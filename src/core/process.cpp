#include "core/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/environment.h"
#include "core/error.h"
#include "core/scoped.h"

namespace ladle {
namespace {

void add_inherited(std::vector<std::string>& variables) {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view variable = *inherited;
    const std::string_view name = variable.substr(0, variable.find('=') + 1);
    if (std::ranges::none_of(variables, [&](const std::string& own) { return own.starts_with(name); }))
      variables.emplace_back(variable);
  }
}

}  // namespace

pid_t start_process(std::vector<std::string> words, std::vector<std::string> variables,
                    const std::array<StandardStream, 3>& streams, bool detached) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const ScopeExit release([&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  });
  if (detached) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (const auto* file = std::get_if<std::filesystem::path>(&streams.at(number))) {
      const int flags = number == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
      posix_spawn_file_actions_addopen(&actions, number, file->c_str(), flags, 0600);
    } else {
      posix_spawn_file_actions_adddup2(&actions, std::get<int>(streams.at(number)), number);
    }
  }
  pid_t id = 0;
  if (const int error = posix_spawn(&id, words.front().c_str(), &actions, &attributes, pointers_to(words).data(),
                                    pointers_to(variables).data())) {
    fail(ErrorKind::kUsage, "Cannot run {}: {}.", words.front(), std::strerror(error));
  }
  return id;
}

std::vector<std::string> java_folders() {
  std::vector<std::string> folders = split(nonempty_variable("PATH").value_or(""), ':');
  std::erase(folders, "");
  if (const auto home = nonempty_variable("JAVA_HOME")) folders.insert(folders.begin(), *home + "/bin");
  return folders;
}

TemporaryFolder::TemporaryFolder(std::string_view prefix) {
  std::string pattern = std::filesystem::absolute(temporary_root()) / fmt::format("{}-XXXXXX", prefix);
  if (mkdtemp(pattern.data()) == nullptr) {
    const std::string reason = std::strerror(errno);
    fail(ErrorKind::kUsage, "Cannot make a temporary folder in '{}': {}. TMPDIR names another folder.",
         temporary_root(), reason);
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ChildProcess::ChildProcess(Command command) : detached_(command.detached) {
  add_inherited(command.variables);
  id_ = start_process(std::move(command.words), std::move(command.variables),
                      {std::filesystem::path("/dev/null"), command.output, command.errors}, detached_);
}

ChildProcess::~ChildProcess() {
  if (!outcome()) kill(detached_ ? -id_ : id_, SIGKILL);
  outcome(true);
}

std::optional<bool> ChildProcess::outcome(bool wait) {
  if (outcome_) return outcome_;
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(id_, &status, wait ? 0 : WNOHANG)) < 0 && errno == EINTR) {
  }
  if (ended != 0) outcome_ = status == 0;
  return outcome_;
}

bool run_command(Command command) { return ChildProcess(std::move(command)).outcome(true).value_or(false); }

}  // namespace ladle
