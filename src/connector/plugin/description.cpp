#include "connector/plugin/description.h"

#include <regex>
#include <set>

#include "core/error.h"
#include "core/secret_names.h"
#include "core/strings.h"

namespace ladle::plugin {
namespace {

std::string spaced(const Json& json, const char* key) { return join(json.value(key, std::vector<std::string>()), " "); }

Description::Sink sink_in(const Json& said) {
  static const std::map<std::string, Values> forms{
      {"arrow", Values::kArrow}, {"text", Values::kText}, {"json", Values::kJson}};
  const auto values = forms.find(said.value("values", "arrow"));
  if (values == forms.end()) fail(ErrorKind::kUsage, "A sink's values must be arrow, text or json.");
  return {.is_atomic = said.value("atomic", true),
          .is_keyed = said.value("keyed", false),
          .replaces = said.value("replace", false),
          .merges = said.value("merge", false),
          .keeps_tokens = said.value("tokens", false),
          .values = values->second,
          .sync_sets = spaced(said, "sync_sets")};
}

void add_options(const Json& said, Description& plugin) {
  for (const Json& option : said.at("options")) {
    const std::string name = option.at("name");
    const std::string argument = option.value("argument", "");
    plugin.options.push_back({.name = name,
                              .argument = argument,
                              .help = option.at("help"),
                              .choices = spaced(option, "choices"),
                              .is_setting = option.value("setting", false) || is_secret_name(name),
                              .is_required = option.value("required", false)});
    if (is_secret_name(name))
      plugin.options.push_back({.name = name + "-file",
                                .argument = "PATH",
                                .help = "Read that from a file",
                                .is_setting = true,
                                .is_ours = true});
  }
  if (!plugin.sink || !plugin.sink->is_keyed) return;
  plugin.options.push_back({.name = plugin.name + "-row-key",
                            .argument = "LIST",
                            .help = "The columns of the key; by default the primary key, else --split-by",
                            .is_ours = true});
  plugin.options.push_back({.name = plugin.name + "-allow-duplicates",
                            .help = "Let rows with the same key overwrite each other",
                            .is_ours = true});
}

void check_options(const Description& plugin) {
  std::set<std::string> names;
  for (const Description::Option& option : plugin.options) {
    const bool is_plain = option.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
    if (!is_plain || !option.name.starts_with(plugin.name + "-") || option.name.ends_with('-') ||
        option.name.contains("--"))
      fail(ErrorKind::kUsage, "The option '{}' must be called {}-WORD, in small letters, digits and '-'.", option.name,
           plugin.name);
    if (!names.insert(option.name).second) fail(ErrorKind::kUsage, "It has two options called '{}'.", option.name);
  }
  if (plugin.options.empty() || plugin.options.front().argument.empty() || plugin.options.front().is_setting)
    fail(ErrorKind::kUsage, "Its first option must name what it reads or writes, and be no setting.");
  for (const std::string& flag : split(plugin.sink ? plugin.sink->sync_sets : "", ' ')) {
    if (!names.contains(flag)) fail(ErrorKind::kUsage, "sync_sets names '{}', which is none of its options.", flag);
  }
}

}  // namespace

Description Description::of(std::string name, std::string program, const Json& said) try {
  if (const int protocol = said.at("protocol"); protocol != kProtocol)
    fail(ErrorKind::kUsage, "It speaks protocol {}, and this version of Ladle speaks {}.", protocol, kProtocol);
  Description plugin{.name = std::move(name),
                     .program = std::move(program),
                     .title = said.at("title"),
                     .connect = said.value("connect", ""),
                     .was_in_sqoop = said.value("sqoop", false),
                     .is_source = said.contains("source")};
  if (said.contains("sink")) plugin.sink = sink_in(said.at("sink"));
  if (!plugin.is_source && !plugin.sink) fail(ErrorKind::kUsage, "It is neither a source nor a sink.");
  if (!plugin.connect.empty()) std::ignore = std::regex(plugin.connect);
  add_options(said, plugin);
  check_options(plugin);
  return plugin;
} catch (const Json::exception& error) {
  fail(ErrorKind::kUsage, "Its description is malformed: {}.", error.what());
} catch (const std::regex_error&) {
  fail(ErrorKind::kUsage, "Its 'connect' is no regular expression.");
}

}  // namespace ladle::plugin
