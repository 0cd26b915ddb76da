#include "shell/syntax.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/strings.h"

namespace ladle::shell {
namespace {

struct Verb {
  std::string_view name;
  std::string_view alias;
  std::string_view summary;
};

constexpr auto kVerbs = std::to_array<Verb>({
    {"show", "\\sh", "Show connectors, links, jobs, runs or settings"},
    {"create", "\\cr", "Create a link, job or role"},
    {"update", "\\up", "Change a link or job"},
    {"clone", "\\cl", "Create a link or job from another"},
    {"delete", "\\d", "Delete a link, job or role"},
    {"enable", "\\en", "Let a link or job be used"},
    {"disable", "\\di", "Keep a link or job from being used"},
    {"start", "\\sta", "Start a job"},
    {"stop", "\\stp", "Stop a job"},
    {"status", "\\stu", "Show a job's latest run"},
    {"set", "\\st", "Choose the server, or set an option"},
    {"grant", "\\g", "Grant a role or privilege"},
    {"revoke", "\\r", "Revoke a role or privilege"},
    {"history", "\\H", "List the commands that were typed"},
    {"help", "\\h", "List the commands, or the forms of one"},
    {"exit", "\\x", "Leave the shell"},
});

OptionSyntax needed(OptionSyntax option) {
  option.required = true;
  return option;
}

std::vector<Syntax> declare_syntax() {
  const OptionSyntax all{{"all", "a"}};
  const OptionSyntax link{{"name", "n", "lid", "l"}, "LINK", Entity::kLink};
  const OptionSyntax job{{"name", "n", "jid", "j"}, "JOB", Entity::kJob};
  const OptionSyntax connector{{"connector", "c", "cid"}, "CONNECTOR", Entity::kConnector};
  const OptionSyntax setting{{"name", "n"}, "verbose|poll-timeout|version"};
  const OptionSyntax role = needed({{"role", "r"}, "ROLE"});
  const OptionSyntax principal{{"principal"}, "NAME"};
  const OptionSyntax principal_type{{"principal-type"}, "USER|GROUP|ROLE"};
  const OptionSyntax resource{{"resource"}, "NAME"};
  const OptionSyntax resource_type{{"resource-type"}, "SERVER|CONNECTOR|LINK|JOB"};
  const std::vector<OptionSyntax> membership = {role, needed(principal), needed(principal_type)};
  const std::vector<OptionSyntax> privilege = {
      needed(resource_type), needed(resource),       needed({{"action", "a"}, "ALL|READ|WRITE"}),
      needed(principal),     needed(principal_type), {{"with-grant", "g"}}};
  return {
      {"show",
       "connector",
       "Lists the connectors, or shows their inputs",
       {all, {{"name", "n", "cid", "c"}, "CONNECTOR", Entity::kConnector}, {{"direction", "d"}, "FROM|TO"}}},
      // Sqoop 1.99.6 took the link's id as --from.
      {"show",
       "link",
       "Lists the links, or shows their values",
       {all, {{"name", "n", "lid", "l", "from"}, "LINK", Entity::kLink}}},
      {"show", "job", "Lists the jobs, or shows their values", {all, job, connector}},
      {"show", "submission", "Lists the runs", {{{"job", "j", "jid"}, "JOB", Entity::kJob}, {{"detail", "d"}}}},
      {"show", "driver", "Shows the inputs that every job has"},
      {"show", "server", "Shows which server is used", {all, {{"host", "h"}}, {{"port", "p"}}, {{"webapp", "w"}}}},
      {"show", "version", "Shows versions", {all, {{"client", "c"}}, {{"server", "s"}}, {{"api", "p"}}}},
      {"show", "option", "Shows the shell's options", {setting}},
      {"show", "role", "Lists the roles", {principal, principal_type}},
      {"show", "principal", "Lists who has a role", {role}},
      {"show", "privilege", "Lists privileges", {needed(principal), needed(principal_type), resource, resource_type}},
      {"create", "link", "Saves how to reach a database or file system", {needed(connector)}, true},
      {"create",
       "job",
       "Saves a transfer between two links",
       {needed({{"from", "f"}, "LINK", Entity::kLink}), needed({{"to", "t"}, "LINK", Entity::kLink})},
       true},
      {"create", "role", "Creates a role", {role}},
      {"update", "link", "Changes a link. What is not given stays", {needed(link)}, true},
      {"update", "job", "Changes a job. What is not given stays", {needed(job)}, true},
      {"clone", "link", "Copies a link, without its passwords", {needed(link)}, true},
      {"clone", "job", "Copies a job", {needed(job)}, true},
      {"delete", "link", "Deletes a link that no job uses", {needed(link)}},
      {"delete", "job", "Deletes a job and its history", {needed(job)}},
      {"delete", "role", "Deletes a role", {role}},
      {"enable", "link", "Lets the link's jobs start", {needed(link)}},
      {"enable", "job", "Lets the job start", {needed(job)}},
      {"disable", "link", "Keeps the link's jobs from starting", {needed(link)}},
      {"disable", "job", "Keeps the job from starting", {needed(job)}},
      {"start",
       "job",
       "Starts a run. With -s, waits for it and fails if it does",
       {needed(job), {{"synchronous", "s"}}}},
      {"stop", "job", "Stops the run, and leaves its target as it was", {needed(job)}},
      {"status", "job", "Shows the latest run", {needed(job)}},
      {"set",
       "server",
       "Chooses the server",
       {{{"host", "h"}, "HOST"}, {{"port", "p"}, "PORT"}, {{"webapp", "w"}, "NAME"}, {{"url", "u"}, "URL"}, {{"tls"}}}},
      {"set", "option", "Sets one of the shell's options", {needed(setting), needed({{"value", "v"}, "VALUE"})}},
      {"set",
       "truststore",
       "Names the authorities that are trusted for TLS",
       {needed({{"truststore"}, "FILE"}),
        {{"truststore-password"}, "PASSWORD"},
        {{"truststore-password-generator"}, "COMMAND"}}},
      {"grant", "role", "Gives a role", membership},
      {"grant", "privilege", "Gives a privilege", privilege},
      {"revoke", "role", "Takes a role back", membership},
      {"revoke", "privilege", "Takes a privilege back", privilege},
      {"history", "", "Lists the commands that were typed, but for those with a secret"},
      {"help", "", "Lists the commands. 'help COMMAND' shows the forms of one"},
      {"exit", "", "Leaves the shell, as do quit and Ctrl-D"},
  };
}

std::string usage_of(const Syntax& syntax) {
  std::string usage(trim(fmt::format("{} {}", syntax.verb, syntax.noun)));
  for (const OptionSyntax& option : syntax.options) {
    std::vector<std::string> names(option.names.size());
    std::ranges::transform(option.names, names.begin(), dashed);
    const std::string written(trim(fmt::format("{} {}", join(names, "|"), option.value)));
    usage += option.required ? " " + written : " [" + written + "]";
  }
  if (syntax.has_form) {
    usage +=
        fmt::format(" [--name NEW] [--{}-CONFIG-INPUT VALUE]...", syntax.noun == "link" ? "link" : "from|to|driver");
  }
  return usage;
}

}  // namespace

std::span<const Syntax> all_syntax() {
  static const std::vector<Syntax> syntax = declare_syntax();
  return syntax;
}

std::string_view verb_of(std::string_view word) {
  // Groovy's own commands start with a colon.
  if (word.starts_with(':')) word.remove_prefix(1);
  if (word == "quit" || word == "q" || word == "\\q" || word == "x") return "exit";
  if (word == "?" || word == "\\?" || word == "h") return "help";
  for (const Verb& verb : kVerbs) {
    if (word == verb.name || word == verb.alias) return verb.name;
  }
  return "";
}

std::vector<std::string> all_verbs() {
  std::vector<std::string> names(kVerbs.size());
  std::ranges::transform(kVerbs, names.begin(), &Verb::name);
  return names;
}

std::vector<std::string> nouns_of(std::string_view verb) {
  std::vector<std::string> nouns;
  for (const Syntax& syntax : all_syntax()) {
    if (syntax.verb == verb && !syntax.noun.empty()) nouns.emplace_back(syntax.noun);
  }
  return nouns;
}

const Syntax* find_syntax(std::string_view verb, std::string_view noun) {
  for (const Syntax& syntax : all_syntax()) {
    if (syntax.verb == verb && equal_ignoring_case(syntax.noun, noun)) return &syntax;
  }
  return nullptr;
}

const OptionSyntax* find_option(const Syntax& syntax, std::string_view name) {
  for (const OptionSyntax& option : syntax.options) {
    if (std::ranges::contains(option.names, name)) return &option;
  }
  return nullptr;
}

std::string dashed(std::string_view name) { return fmt::format("{}{}", name.size() == 1 ? "-" : "--", name); }

std::string help_text(std::string_view topic) {
  std::string text;
  if (topic.empty()) {
    for (const Verb& verb : kVerbs) text += fmt::format("  {:<8} {:<5} {}\n", verb.name, verb.alias, verb.summary);
    return fmt::format("Available commands:\n{}\nFor the forms of one, type: help COMMAND\n", text);
  }
  for (const Syntax& syntax : all_syntax()) {
    if (syntax.verb == verb_of(topic)) text += fmt::format("{}\n    {}.\n", usage_of(syntax), syntax.summary);
  }
  if (text.empty()) fail(ErrorKind::kUsage, "There is no command '{}'.{}", topic, did_you_mean(topic, all_verbs()));
  return text;
}

}  // namespace ladle::shell
