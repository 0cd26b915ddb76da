#include <histedit.h>
#include <langinfo.h>
#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "core/characters.h"
#include "core/error.h"
#include "core/scoped.h"
#include "core/strings.h"
#include "core/visible_text.h"
#include "shell/console.h"
#include "shell/words.h"

namespace ladle::shell {
namespace {

constexpr int kCommandsKept = 1000;

// A signal that comes just before a read does not end it. So at a prompt Ctrl-C is an ordinary key, which waits in the
// terminal until it is read. At other times it is a signal, which is noted here for the next prompt or pause.
std::atomic<bool> interrupted = false;

extern "C" void note_interruption(int /*signal*/) { interrupted = true; }

// Only one is caught, so that a second ends a shell that waits for a silent server.
void catch_next_interruption() {
  struct sigaction action{};
  action.sa_handler = note_interruption;
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
}

/// Whether Ctrl-C was pressed since the last call.
bool take_interruption() {
  if (!interrupted.exchange(false)) return false;
  catch_next_interruption();
  return true;
}

/// Ends the line of a prompt that got no answer, because of Ctrl-C or the end of the input.
std::nullopt_t unanswered() {
  say("\n");
  if (take_interruption()) fail(ErrorKind::kCancelled, "Cancelled.");
  return std::nullopt;
}

termios terminal_settings() {
  termios settings{};
  tcgetattr(STDIN_FILENO, &settings);
  return settings;
}

// In any other locale the editor drops what is not ASCII.
void choose_utf8_locale() {
  for (const char* name : {"", "C.UTF-8", "en_US.UTF-8"}) {
    if (std::setlocale(LC_CTYPE, name) != nullptr && std::string_view(nl_langinfo(CODESET)) == "UTF-8") return;
  }
}

class TerminalConsole final : public Console {
 public:
  TerminalConsole(std::string history_file, Vocabulary vocabulary)
      : history_file_(std::move(history_file)), vocabulary_(std::move(vocabulary)), commands_(history_init()) {
    choose_utf8_locale();
    // The library knows only the folder that it was built for.
    setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:", 0);
    remember(H_SETSIZE, kCommandsKept);
    remember(H_SETUNIQUE, 1);
    remember(H_LOAD, history_file_.c_str());
    for (auto* editor : {&command_editor_, &answer_editor_}) {
      editor->reset(el_init("ladle", stdin, stdout, stderr));
      el_set(editor->get(), EL_CLIENTDATA, this);
      el_set(editor->get(), EL_EDITOR, "emacs");
      el_set(editor->get(), EL_SIGNAL, 1);
      el_set(editor->get(), EL_PROMPT, +[](EditLine* line) { return of(line).prompt_.data(); });
      // While it edits, Ctrl-C sends no signal: neither now, nor after it has copied the terminal's keys again.
      el_set(editor->get(), EL_SETTY, "-d", "intr=", "-intr", nullptr);
      el_set(editor->get(), EL_GETCFN, read_key);
    }
    EditLine* editor = command_editor_.get();
    el_set(editor, EL_HIST, ::history, commands_.get());
    el_set(editor, EL_ADDFN, "complete", "Complete the word", +[](EditLine* line, int) { return of(line).complete(); });
    el_set(editor, EL_BIND, "^I", "complete", nullptr);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    catch_next_interruption();
  }

  std::optional<std::string> read_command(const std::string& prompt) override {
    std::optional<std::string> line = edit(command_editor_.get(), prompt);
    if (line) keep(*line);
    return line;
  }

  std::optional<std::string> read_answer(const std::string& prompt, const std::string& old) override {
    // The editor would take a line break or a tab in the old value for a key.
    if (std::ranges::any_of(old, [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
      const auto line = edit(answer_editor_.get(), fmt::format("{}[{}] ", prompt, visible(old)));
      return line && line->empty() ? old : line;
    }
    if (!old.empty()) el_push(answer_editor_.get(), old.c_str());
    return edit(answer_editor_.get(), prompt);
  }

  std::optional<std::string> read_secret(const std::string& prompt) override {
    const termios before = terminal_settings();
    termios quiet = before;
    quiet.c_lflag &= ~(ECHO | ICANON | ISIG);
    quiet.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &quiet);
    const ScopeExit restore([&] { tcsetattr(STDIN_FILENO, TCSADRAIN, &before); });
    say(prompt);
    std::string secret;
    const auto erase_character = [&] {
      while (!secret.empty() && continues_character(secret.back())) secret.pop_back();
      if (secret.empty()) return;
      secret.pop_back();
      say("\b \b");
    };
    for (char c = 0; !interrupted && read(STDIN_FILENO, &c, 1) == 1 && c != before.c_cc[VEOF];) {
      if (c == '\n' || c == '\r') {
        say("\n");
        return secret;
      }
      if (c == before.c_cc[VINTR]) {
        interrupted = true;
      } else if (c == before.c_cc[VERASE] || c == '\b') {
        erase_character();
      } else if (c == before.c_cc[VKILL]) {
        while (!secret.empty()) erase_character();
      } else {
        secret += c;
        if (!continues_character(c)) say("*");
      }
    }
    return unanswered();
  }

  bool pause(std::chrono::milliseconds time) override {
    if (!interrupted) poll(nullptr, 0, static_cast<int>(time.count()));
    return !take_interruption();
  }

  std::vector<std::string> history() const override {
    std::vector<std::string> lines;
    HistEvent event{};
    for (int step = H_LAST; ::history(commands_.get(), &event, step) == 0; step = H_PREV) lines.emplace_back(event.str);
    return lines;
  }

 private:
  static TerminalConsole& of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<TerminalConsole*>(self);
  }

  // A key binding would miss a Ctrl-C that follows Escape. The editor's own reader still does the reading, since it
  // also deals with a resized window and with `fg`.
  static int read_key(EditLine* editor, wchar_t* key) {
    if (interrupted) return -1;
    el_set(editor, EL_GETCFN, el_rfunc_t{EL_BUILTIN_GETCFN});
    const int count = el_wgetc(editor, key);
    el_set(editor, EL_GETCFN, read_key);
    if (count == 1 && *key == of(editor).interrupt_key_) interrupted = true;
    return interrupted ? -1 : count;
  }

  template <class Argument>
  void remember(int operation, Argument argument) {
    HistEvent event{};
    ::history(commands_.get(), &event, operation, argument);
  }

  std::optional<std::string> edit(EditLine* editor, const std::string& prompt) {
    prompt_ = prompt;
    interrupt_key_ = terminal_settings().c_cc[VINTR];
    // The editor would do this only after showing an old answer, and the terminal would take keys typed meanwhile.
    el_set(editor, EL_PREP_TERM, 1);
    int size = 0;
    const char* line = el_gets(editor, &size);
    if (line == nullptr || interrupted) return unanswered();
    const std::string_view text = line;
    return std::string(text.substr(0, text.find_last_not_of("\r\n") + 1));
  }

  // What is no command may be a password, typed one prompt too late.
  void keep(const std::string& line) {
    const std::vector<Word> words = split_words(line);
    if (words.empty() || verb_of(words.front().text).empty() || masked_line(line) != line) return;
    remember(H_ENTER, line.c_str());
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    std::error_code ignored;
    std::filesystem::create_directories(std::filesystem::path(history_file_).parent_path(), ignored);
    remember(H_SAVE, history_file_.c_str());
    umask(mask);
  }

  unsigned char complete() noexcept try {
    EditLine* editor = command_editor_.get();
    const LineInfo* info = el_line(editor);
    const std::string line(info->buffer, info->cursor);
    const Completions found = completions(line, vocabulary_);
    if (found.words.empty()) return CC_ERROR;
    const std::string& first = found.words.front();
    const size_t shared =
        characters_within(first, std::ranges::mismatch(first, found.words.back()).in1 - first.begin()).size();
    const std::string typed = line.substr(found.begin);
    if (found.words.size() > 1 && shared <= typed.size()) {
      say(fmt::format("\n{}\n", visible(join(found.words, "  "))));
      return CC_REDISPLAY;
    }
    el_deletestr(editor, static_cast<int>(count_characters(typed)));
    el_insertstr(editor, (found.words.size() == 1 ? first + " " : first.substr(0, shared)).c_str());
    return CC_REFRESH;
  } catch (const std::exception&) {
    return CC_ERROR;
  }

  std::string history_file_;
  Vocabulary vocabulary_;
  std::string prompt_;
  wchar_t interrupt_key_ = 0;
  Handle<History, history_end> commands_;
  Handle<EditLine, el_end> command_editor_;
  Handle<EditLine, el_end> answer_editor_;  // It has no history, so that no answer is kept.
};

}  // namespace

std::unique_ptr<Console> open_terminal(const std::string& history_file, Vocabulary vocabulary) {
  return std::make_unique<TerminalConsole>(history_file, std::move(vocabulary));
}

}  // namespace ladle::shell
