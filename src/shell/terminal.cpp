#include <histedit.h>
#include <langinfo.h>
#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/scoped.h"
#include "core/strings.h"
#include "core/visible_text.h"
#include "shell/console.h"
#include "shell/words.h"

namespace ladle::shell {
namespace {

constexpr int kCommandsKept = 1000;

volatile std::sig_atomic_t interrupted = 0;

extern "C" void note_interruption(int /*signal*/) { interrupted = 1; }

/// While it lives, Ctrl-C ends a wait and not the shell.
class Interruptible {
 public:
  Interruptible() {
    interrupted = 0;
    struct sigaction action{};
    action.sa_handler = note_interruption;
    sigaction(SIGINT, &action, &before_);
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { sigaction(SIGINT, &before_, nullptr); }

 private:
  struct sigaction before_{};
};

[[noreturn]] void cancel_reading() {
  say("\n");
  fail(ErrorKind::kCancelled, "Cancelled.");
}

bool continues_character(char c) { return (c & 0xC0) == 0x80; }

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
    }
    EditLine* editor = command_editor_.get();
    el_set(editor, EL_HIST, ::history, commands_.get());
    el_set(editor, EL_ADDFN, "complete", "Complete the word", +[](EditLine* line, int) { return of(line).complete(); });
    el_set(editor, EL_BIND, "^I", "complete", nullptr);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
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
    termios before{};
    tcgetattr(STDIN_FILENO, &before);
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
    for (char c = 0; read(STDIN_FILENO, &c, 1) == 1 && c != before.c_cc[VEOF];) {
      if (c == '\n' || c == '\r') {
        say("\n");
        return secret;
      }
      if (c == before.c_cc[VINTR]) cancel_reading();
      if (c == before.c_cc[VERASE] || c == '\b') {
        erase_character();
      } else if (c == before.c_cc[VKILL]) {
        while (!secret.empty()) erase_character();
      } else {
        secret += c;
        if (!continues_character(c)) say("*");
      }
    }
    say("\n");
    return std::nullopt;
  }

  bool pause(std::chrono::milliseconds time) override {
    const Interruptible interruptible;
    poll(nullptr, 0, static_cast<int>(time.count()));
    return interrupted == 0;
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

  template <class Argument>
  void remember(int operation, Argument argument) {
    HistEvent event{};
    ::history(commands_.get(), &event, operation, argument);
  }

  std::optional<std::string> edit(EditLine* editor, const std::string& prompt) {
    prompt_ = prompt;
    const Interruptible interruptible;
    // The editor would do this only after showing an old answer, and the terminal would take keys typed meanwhile.
    el_set(editor, EL_PREP_TERM, 1);
    int size = 0;
    const char* line = el_gets(editor, &size);
    if (interrupted != 0) cancel_reading();
    if (line == nullptr) {
      say("\n");
      return std::nullopt;
    }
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
    size_t shared = std::ranges::mismatch(first, found.words.back()).in1 - first.begin();
    while (shared > 0 && continues_character(first[shared])) --shared;
    const std::string typed = line.substr(found.begin);
    if (found.words.size() > 1 && shared <= typed.size()) {
      say(fmt::format("\n{}\n", visible(join(found.words, "  "))));
      return CC_REDISPLAY;
    }
    el_deletestr(editor, static_cast<int>(typed.size() - std::ranges::count_if(typed, continues_character)));
    el_insertstr(editor, (found.words.size() == 1 ? first + " " : first.substr(0, shared)).c_str());
    return CC_REFRESH;
  } catch (const std::exception&) {
    return CC_ERROR;
  }

  std::string history_file_;
  Vocabulary vocabulary_;
  std::string prompt_;
  Handle<History, history_end> commands_;
  Handle<EditLine, el_end> command_editor_;
  Handle<EditLine, el_end> answer_editor_;  // It has no history, so that no answer is kept.
};

}  // namespace

std::unique_ptr<Console> open_terminal(const std::string& history_file, Vocabulary vocabulary) {
  return std::make_unique<TerminalConsole>(history_file, std::move(vocabulary));
}

}  // namespace ladle::shell
