#include "cli/help.h"

#include <algorithm>
#include <map>

#include "cli/tools.h"
#include "core/console.h"
#include "core/error.h"
#include "core/version.h"
#include "job/check.h"

namespace ladle::cli {
namespace {

constexpr std::string_view kGenericOptions = "-D NAME=VALUE, -conf FILE, -fs URI, -libjars LIST";

// Both shells choose the words alike. Where there are none, they complete a file's name.
constexpr std::string_view kChooseWords = R"(  local tool choices='{}'
  for tool in "${{before[@]}}"; do
    [[ $tool == check || $tool == --scan || $tool == --live ]] || break
  done
  [[ ${{before[*]}} == help ]] || case $tool in
    '' | check | --scan | --live) ;;
    completion) choices='bash zsh' ;;
{}    *) choices= ;;
  esac
  [[ $choices == -* && $current != -* ]] && choices=
)";

constexpr std::string_view kBashCompletion = R"sh(_ladle() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} before=("${{COMP_WORDS[@]:1:COMP_CWORD-1}}")
{}  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}}
complete -o default -F _ladle ladle sqoop
)sh";

// From $fpath, zsh runs the whole file as the function.
constexpr std::string_view kZshCompletion = R"sh(#compdef ladle sqoop
_ladle() {{
  local current=${{words[CURRENT]}}
  local -a before=("${{(@)words[2,CURRENT-1]}}")
{}  if [[ -n $choices ]]; then compadd -- ${{=choices}}; else _files; fi
}}
if [[ ${{funcstack[1]}} == _ladle ]]; then _ladle "$@"; else compdef _ladle ladle sqoop; fi
)sh";

std::vector<std::string> spellings(const Option& option) {
  std::vector<std::string> forms;
  if (option.short_name != 0) forms.push_back(fmt::format("-{}", option.short_name));
  if (option.name.size() > 1) forms.push_back(fmt::format("--{}", option.name));
  return forms;
}

std::string form_of(const Option& option) {
  return fmt::format("{}{}{}", join(spellings(option), ", "), option.argument.empty() ? "" : " ", option.argument);
}

std::string meaning_of(const Option& option) {
  return fmt::format("{}{}", option.help, option.support == Support::kNoEffect ? " (no effect)" : "");
}

struct Section {
  std::string_view title;
  std::vector<const Option*> options;
};

// The usable options of `groups`, each under one title.
std::vector<Section> sections_of(Groups groups) {
  std::vector<Section> sections;
  for (const Option& option : all_options()) {
    if ((option.groups & groups) == 0) continue;
    if (sections.empty() || sections.back().title != option.section) sections.push_back({.title = option.section});
    sections.back().options.push_back(&option);
  }
  return sections;
}

std::map<std::string_view, std::string_view> command_summaries() {
  std::map<std::string_view, std::string_view> summaries;
  for (const Command& command : plain_commands()) summaries.emplace(command.name, command.summary);
  for (const Tool& tool : all_tools()) summaries.emplace(tool.name, tool.summary);
  return summaries;
}

std::vector<Section> all_sections() {
  Groups all = 0;
  for (const Tool& tool : all_tools()) all |= tool.groups;
  return sections_of(all);
}

std::string tools_taking(const Option& option) {
  std::vector<std::string> tools;
  for (const Tool& tool : all_tools()) {
    if ((tool.groups & option.groups) != 0) tools.emplace_back(tool.name);
  }
  return join(tools, ", ");
}

// A line that roff shows as it is, and that can be pasted into a shell.
std::string roff_line(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq") + "\n";
}

std::string roff_entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B {}{}", roff_line(term), roff_line(meaning));
}

}  // namespace

std::string program_help(std::string_view program) {
  std::string text = fmt::format("usage: {} COMMAND [ARGS]\n\nAvailable commands:\n", program);
  for (const auto& [name, summary] : command_summaries()) text += fmt::format("  {:<19}{}\n", name, summary);
  return text + fmt::format("\nSee '{} help COMMAND' for information on a specific command.\n", program);
}

std::string command_help(std::string_view command, std::string_view program) {
  if (const auto plain = std::ranges::find(plain_commands(), command, &Command::name);
      plain != plain_commands().end()) {
    return fmt::format("usage: {} {}\n\n{}.\n", program, command, plain->summary);
  }
  const Tool& tool = require_tool(command, program);
  std::string text = fmt::format("usage: {} {} [GENERIC-ARGS] [TOOL-ARGS]{}\n\n{}.\n", program, tool.name,
                                 tool.takes_paths ? " PATH..." : "", tool.summary);
  for (const Section& section : sections_of(tool.groups)) {
    text += fmt::format("\n{}:\n", section.title);
    for (const Option* option : section.options)
      text += fmt::format("  {:<36} {}\n", form_of(*option), meaning_of(*option));
  }
  return text +
         fmt::format("\nGENERIC-ARGS come first: {}.\n--options-file FILE, anywhere, stands for the file's lines.\n",
                     kGenericOptions);
}

std::string reference_page() {
  std::string page = fmt::format(
      "# Command line\n\n<!-- Made by `ladle help --markdown`. -->\n\n    ladle COMMAND [GENERIC-ARGS] [TOOL-ARGS] [-- "
      "EXTRA]\n\n"
      "Generic arguments come first: `{}`. [connecting.md](connecting.md) has the URLs and the\nsite settings, and "
      "[migrating.md](migrating.md) the options of Sqoop's that are refused.\n\n| Command | Does |\n|---|---|\n",
      kGenericOptions);
  for (const auto& [name, summary] : command_summaries()) page += fmt::format("| `{}` | {} |\n", name, summary);
  for (const Section& section : all_sections()) {
    page += fmt::format("\n## {}\n\n| Option | Meaning | Commands |\n|---|---|---|\n", section.title);
    for (const Option* option : section.options) {
      const std::string meaning = replace_all(replace_all(meaning_of(*option), "\\", "\\\\"), "$", "\\$");
      page += fmt::format("| `{}` | {} | {} |\n", form_of(*option), meaning, tools_taking(*option));
    }
  }
  return page;
}

std::string manual_page() {
  std::string page =
      fmt::format(R"(.TH LADLE 1 "" "Ladle {}"
.nh
.ad l
.SH NAME
ladle \- move tables between databases and Hadoop, Hive or object stores
.SH SYNOPSIS
.B ladle
COMMAND [GENERIC\-ARGS] [TOOL\-ARGS] [\-\- EXTRA]
.SH DESCRIPTION
Ladle takes the command line of Apache Sqoop 1. Started as
.B sqoop
or
.BR sqoop\-COMMAND ,
it also has Sqoop's types, time zone and log lines.
.PP
{}.SH COMMANDS
)",
                  version(), roff_line(fmt::format("Generic arguments come first: {}.", kGenericOptions)));
  for (const auto& [name, summary] : command_summaries()) page += roff_entry(name, summary);
  page += ".SH OPTIONS\n" + roff_entry("--options-file FILE", "Stands for the file's lines, anywhere in a command");
  for (const Section& section : all_sections()) {
    page += ".SS " + roff_line(section.title);
    for (const Option* option : section.options) {
      page += roff_entry(form_of(*option), meaning_of(*option));
      page += ".br\n" + roff_line(fmt::format("For {}", tools_taking(*option)));
    }
  }
  return page + ".SH ENVIRONMENT\n" + roff_entry("LADLE_HOME", "The folder of the saved jobs; ~/.ladle by default") +
         roff_entry("HADOOP_CONF_DIR, SQOOP_CONF_DIR", "The folders of core-site.xml, sqoop-site.xml and the like") +
         ".SH EXIT STATUS\n" + roff_entry("0", "Every row arrived once and unchanged") +
         roff_entry("1", "The command failed, or verify found a difference") +
         roff_entry("2", "verify could not compare, or check found something that Ladle refuses");
}

std::string completion_script(std::string_view shell) {
  if (shell != "bash" && shell != "zsh") fail(ErrorKind::kUsage, "completion takes bash or zsh.");
  std::vector<std::string> commands;
  for (const auto& entry : command_summaries()) commands.emplace_back(entry.first);
  std::string cases;
  for (const Tool& tool : all_tools()) {
    std::vector<std::string> words{"--options-file"};
    for (const Section& section : sections_of(tool.groups)) {
      for (const Option* option : section.options) words.append_range(spellings(*option));
    }
    cases += fmt::format("    {}) choices='{}' ;;\n", tool.name, join(words, " "));
  }
  const std::string choose = fmt::format(kChooseWords, join(commands, " "), cases);
  return shell == "bash" ? fmt::format(kBashCompletion, choose) : fmt::format(kZshCompletion, choose);
}

int run_help_command(std::span<const std::string> words, bool as_sqoop) {
  const std::string subject = words.empty() ? "" : words.front();
  const std::string_view program = as_sqoop ? "sqoop" : "ladle";
  const std::map<std::string, std::string (*)()> pages{
      {"--markdown", reference_page}, {"--man", manual_page}, {"--capabilities", capabilities_page}};
  if (pages.contains(subject)) {
    print(pages.at(subject)());
  } else {
    print(subject.empty() ? program_help(program) : command_help(subject, program));
  }
  return 0;
}

int run_version_command(std::span<const std::string> /*words*/, bool as_sqoop) {
  print(as_sqoop ? fmt::format("Sqoop {0}\ngit commit id ladle-{1}\nCompiled by Ladle {1} on Linux\n", kSqoopVersion,
                               version())
                 : fmt::format("Ladle {}\n", version()));
  return 0;
}

int run_completion_command(std::span<const std::string> words, bool /*as_sqoop*/) {
  print(completion_script(words.empty() ? "" : words.front()));
  return 0;
}

}  // namespace ladle::cli
