#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "catalog/hive/session.h"
#include "core/log.h"
#include "core/process.h"
#include "core/scoped.h"
#include "storage/local.h"

namespace ladle::hive {
namespace {

constexpr char kUnitSeparator = '\x1F';

Row row_of(const std::vector<std::string>& cells) {
  Row row;
  for (const std::string& cell : cells) row.push_back(cell == "NULL" ? std::nullopt : std::optional(cell));
  return row;
}

/// The rows in what a program prints, a line at a time.
class Printout {
 public:
  Printout(bool is_separated, const RowsHandler& handler) : is_separated_(is_separated), handler_(handler) {}

  void read(const std::string& line) {
    is_separated_ ? read_separated(line) : read_printed(line);
    if (rows_.size() == kRowsAtOnce) flush();
  }
  void flush() {
    if (handler_ && !rows_.empty()) handler_(std::move(rows_));
    rows_.clear();
  }

 private:
  static constexpr size_t kRowsAtOnce = 4096;

  // A header, and then rows of as many cells, any of which may run over several lines.
  void read_separated(const std::string& line) {
    record_ += line;
    const ptrdiff_t found = std::ranges::count(record_, kUnitSeparator);
    if (found < separators_) {
      record_ += '\n';
      return;
    }
    if (found > separators_ && separators_ == 0) {
      rows_.clear();
    } else {
      rows_.push_back(row_of(split(record_, kUnitSeparator)));
    }
    separators_ = found;
    record_.clear();
  }

  // Hive's old client puts tabs between cells. Since Hive 3 the name may stand for beeline, which draws a table.
  void read_printed(const std::string& line) {
    if (line.starts_with("+--") && rules_++ == 0) rows_.clear();
    if (rules_ == 0) rows_.push_back(row_of(split(line, '\t')));
    if (rules_ < 2 || !line.starts_with("| ")) return;
    std::vector<std::string> cells;
    std::string_view rest = std::string_view(line).substr(2, line.rfind('|') - 2);
    for (size_t bar = 0; (bar = rest.find(" | ")) != std::string_view::npos; rest.remove_prefix(bar + 3))
      cells.emplace_back(trim(rest.substr(0, bar)));
    cells.emplace_back(trim(rest));
    rows_.push_back(row_of(cells));
  }

  bool is_separated_;
  const RowsHandler& handler_;
  std::vector<Row> rows_;
  std::string record_;
  ptrdiff_t separators_ = 0;
  int64_t rules_ = 0;
};

// Through a pipe, since Hive's client ends well even if a full disk has cut its output short.
bool run_into(const Command& command, Printout& printout) {
  const bool is_made = mkfifo(command.output.c_str(), 0600) == 0;
  const int pipe = is_made ? open(command.output.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (pipe < 0) fail(ErrorKind::kUsage, "Cannot make '{}': {}.", command.output.string(), std::strerror(errno));
  const Handle<FILE, fclose> output(fdopen(pipe, "r"));
  ChildProcess child(command);
  fcntl(pipe, F_SETFL, 0);
  char* line = nullptr;
  size_t room = 0;
  const ScopeExit release([&] { std::free(line); });
  for (ssize_t size = 0; (size = getline(&line, &room, output.get())) > 0;)
    printout.read({line, line + size - (line[size - 1] == '\n' ? 1 : 0)});
  return std::ferror(output.get()) == 0 && child.outcome(true).value_or(false);
}

std::string complaint_in(const std::string& errors) {
  const std::vector<std::string> lines = split(trim(errors), '\n');
  for (const std::string& line : lines) {
    if (line.starts_with("Error") || line.starts_with("FAILED") || line.starts_with("Query returned")) return line;
  }
  return lines.empty() ? "It gave no reason." : lines.back();
}

class ProgramSession final : public Session {
 public:
  explicit ProgramSession(Program program) : program_(std::move(program)) {}

  void run(std::span<const std::string> statements, const RowsHandler& handler) override {
    const TemporaryFolder temporary("ladle-hive");
    const Location folder = local_location(temporary.path());
    const auto file_with = [&](std::string_view name, std::string_view contents) {
      const auto file = folder.files->create(child_of(folder.path, name));
      file->write(contents);
      file->close();
      return child_of(folder.path, name);
    };
    for (const std::string& statement : statements) log::debug("Hive: " + statement);
    Command command{.words = {program_.path, "-f", file_with("script.hql", join(statements, ";\n") + ";\n")},
                    .variables = {"LC_ALL=C.UTF-8"},
                    .output = temporary.path() / "output",
                    .errors = temporary.path() / "errors"};
    const bool is_beeline = name_of(program_.path) == "beeline";
    if (is_beeline) {
      command.words.insert(command.words.end(), {"--silent=true", "--showHeader=true", "--outputformat=dsv",
                                                 fmt::format("--delimiterForDSV={}", kUnitSeparator)});
    }
    if (!program_.url.empty()) {
      // A URL may hold a password, and beeline takes this name for that of a variable.
      command.words.insert(command.words.end(), {"-u", "LADLE"});
      command.variables.push_back("BEELINE_URL_LADLE=" + program_.url);
    }
    if (!program_.user.empty()) command.words.insert(command.words.end(), {"-n", program_.user});
    if (program_.password)
      command.words.insert(command.words.end(), {"-w", file_with("password", program_.password->reveal())});

    Printout printout(is_beeline, handler);
    const bool succeeded = run_into(command, printout);
    const std::string errors = read_local_file(command.errors);
    // Some versions of beeline end well although they had nowhere to send the statements.
    if (!succeeded || errors.contains("No current connection"))
      fail(ErrorKind::kUsage, "{} failed: {}", program_.path, complaint_in(errors));
    printout.flush();
  }

 private:
  Program program_;
};

}  // namespace

std::unique_ptr<Session> open_program(Program program) { return std::make_unique<ProgramSession>(std::move(program)); }

}  // namespace ladle::hive
