#include "cli/saved_command.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/error.h"
#include "core/log.h"
#include "option/database.h"
#include "option/site.h"
#include "storage/hadoop_config.h"

namespace ladle::cli {
namespace {

// An override that gives one of a family replaces whichever of them was saved.
constexpr std::array kFamilies = {
    " P password password-file password-alias ",
    " to-password to-password-file ",
    " as-textfile as-sequencefile as-avrodatafile as-parquetfile as-orcfile ",
    " enclosed-by optionally-enclosed-by ",
    " input-enclosed-by input-optionally-enclosed-by ",
};

void add_properties(const Arguments& arguments, store::Command& command) {
  Properties from_files;
  for (const std::string& path : arguments.configuration_files()) {
    if (std::filesystem::exists(path)) load_hadoop_xml(path, from_files);
  }
  for (const Properties* properties : {&std::as_const(from_files), &arguments.own_properties()}) {
    for (const auto& [name, value] : properties->entries()) command.properties[name] = value;
  }
}

void add_words(std::span<const std::string> words, const Invocation& job, store::Command& command) {
  const Tool& tool = require_tool(command.tool, job.arguments.as_sqoop() ? "sqoop" : "ladle");
  const Arguments given(all_options(), words, tool.groups, command.as_sqoop, tool.takes_paths);
  const auto among = [](std::string_view family, std::string_view name) {
    return family.contains(fmt::format(" {} ", name));
  };
  for (const Option* option : given.given()) {
    for (const std::string_view family : kFamilies) {
      if (among(family, option->name))
        std::erase_if(command.options, [&](const auto& entry) { return among(family, entry.first); });
    }
  }
  for (const Option* option : given.given()) command.options[std::string(option->name)] = given.text(option->name);
  if (!given.extra().empty()) command.extra = given.extra();
  if (!given.paths().empty()) command.paths = given.paths();
  // Sqoop needed a second --, and many jobs have it.
  if (!command.extra.empty() && command.extra.front() == "--") command.extra.erase(command.extra.begin());
  add_properties(job.arguments, command);
  add_properties(given, command);
}

}  // namespace

store::Command command_to_save(const Invocation& job) {
  const std::vector<std::string>& words = job.arguments.extra();
  if (words.empty()) fail(ErrorKind::kUsage, "job --create needs the command to save, after --.");
  if (words.front() == "job") fail(ErrorKind::kUsage, "A job cannot run the job tool.");
  store::Command command{.tool = words.front(), .as_sqoop = job.arguments.as_sqoop()};
  add_words(std::span(words).subspan(1), job, command);
  // They are about the store, and no part of the job.
  std::erase_if(command.properties,
                [](const auto& entry) { return entry.first.starts_with("sqoop.metastore.client.autoconnect."); });
  return command;
}

store::Command with_overrides(store::Command saved, const Invocation& job) {
  add_words(job.arguments.extra(), job, saved);
  return saved;
}

Invocation invocation_of(const store::Command& command) {
  Invocation invocation{.arguments = Arguments(all_options(), {.options = command.options,
                                                               .properties = command.properties,
                                                               .extra = command.extra,
                                                               .paths = command.paths,
                                                               .as_sqoop = command.as_sqoop})};
  add_site_properties(invocation.arguments, false);
  return invocation;
}

void settle_secrets(store::Command& command, const Invocation& invocation) {
  if (invocation.arguments.properties().flag(kRecordPassword)) {
    const auto typed = command.options.contains("P") ? read_password(invocation.arguments) : std::nullopt;
    if (!typed) return;
    command.options.erase("P");
    command.options["password"] = typed->reveal();
    return;
  }
  const auto [asks, left_out] = store::take_secrets_out(command);
  if (asks) {
    log::warning(fmt::format(
        "The password is not saved, so each run asks for it. To run unattended, use --password-file, or -D {}=true.",
        kRecordPassword));
  }
  if (!left_out.empty()) {
    log::warning(fmt::format("Without -D {}=true these are not saved, and must be given with --exec: {}.",
                             kRecordPassword, join(left_out, ", ")));
  }
}

}  // namespace ladle::cli
