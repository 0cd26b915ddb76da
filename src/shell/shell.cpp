#include "shell/shell.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/home.h"
#include "core/log.h"
#include "shell/session.h"
#include "shell/words.h"

namespace ladle::shell {
namespace {

constexpr const char* kPrompt = "sqoop:000> ";

enum class Source : uint8_t {
  kScript,  // No forms, and a failure ends it.
  kPipe,    // Commands and their answers. It goes on after a failure, as Sqoop's did.
  kTerminal,
};

bool opens_form(const std::string& line) {
  const std::vector<Word> words = split_words(line);
  const std::string_view verb = words.empty() ? "" : verb_of(words.front().text);
  return verb == "create" || verb == "update" || verb == "clone";
}

bool run_line(Session& session, const std::string& line, bool& leaves) {
  try {
    const Statement statement = parse_command(line);
    leaves = statement.verb == "exit";
    if (!leaves) run_statement(session, statement);
    return true;
  } catch (const Error& error) {
    log::error("", error.what());
  } catch (const Json::exception& error) {
    log::error("", fmt::format("The reply of {} is not one of Sqoop 1.99.7: {}", session.api.url(), error.what()));
  }
  return false;
}

/// Returns whether every command succeeded.
bool run_lines(Session& session, Console& console, Source source) {
  session.console = &console;
  session.shows_forms = source != Source::kScript;
  bool succeeded = true;
  for (bool leaves = false; !leaves;) {
    std::optional<std::string> line;
    try {
      line = console.read_command(kPrompt);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) continue;
      throw;
    }
    if (!line) break;
    if (run_line(session, *line, leaves)) continue;
    succeeded = false;
    // The lines after a form that failed may be its answers, passwords among them.
    leaves = source == Source::kScript || (source == Source::kPipe && opens_form(*line));
  }
  return succeeded;
}

Vocabulary vocabulary_of(Api& api) {
  const auto names = [&api](Entity kind) {
    std::vector<std::string> found;
    for (const Json& entity : api.list(kind)) found.push_back(entity.at("name"));
    return found;
  };
  return {.names = names, .inputs = [&api](const Statement& given) { return draft_for(api, given).options(); }};
}

}  // namespace

int run_shell(std::span<const std::string> arguments) {
  log::configure(log::Style::kPlain, false);
  if (!arguments.empty() && (arguments[0] == "--help" || arguments[0] == "-h")) {
    say("usage: sqoop2-shell [SCRIPT]\n\n" + help_text(""));
    return 0;
  }
  if (arguments.size() > 1) fail(ErrorKind::kUsage, "The shell takes one script, or none.");
  const bool is_script = !arguments.empty();
  const bool is_typed = !is_script && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  if (is_script && arguments[0].empty()) fail(ErrorKind::kUsage, "The script's name is empty.");

  Session session;
  for (const std::string& path : {std::string("/etc/sqoop2/conf/sqoop2rc"), user_home() + "/.sqoop2rc"}) {
    std::error_code unreadable;
    if (!std::filesystem::exists(path, unreadable)) continue;
    say(fmt::format("Loading resource file {}\n", path));
    // Going on might send a script's commands to the wrong server.
    if (!run_lines(session, *open_script(path), Source::kScript) && !is_typed) return 1;
  }
  if (is_script) return run_lines(session, *open_script(arguments[0]), Source::kScript) ? 0 : 1;
  say("Sqoop Shell: Type 'help' or '\\h' for help.\n\n");
  if (!is_typed) return run_lines(session, *open_script(""), Source::kPipe) ? 0 : 1;
  run_lines(session, *open_terminal(ladle_home() + "/shell_history", vocabulary_of(session.api)), Source::kTerminal);
  return 0;
}

}  // namespace ladle::shell
