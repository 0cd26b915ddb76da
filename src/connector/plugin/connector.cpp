#include "connector/plugin/connector.h"

#include <deque>
#include <regex>

#include "connector/plugin/installed.h"
#include "connector/plugin/sink.h"
#include "connector/plugin/source.h"
#include "connector/table_mark.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/secret_names.h"
#include "db/url.h"
#include "option/database.h"
#include "option/rules.h"
#include "option/settings.h"
#include "option/shared.h"
#include "security/password_file.h"

namespace ladle::plugin {
namespace {

constexpr int64_t kUsualTimeoutSeconds = 120;
constexpr size_t kLongestClaimedUrl = 1024;

bool claims(const Description& plugin, const Arguments& arguments) {
  const std::string url = arguments.text("connect");
  return !plugin.connect.empty() && !url.empty() && url.size() <= kLongestClaimedUrl && !url.starts_with("jdbc:") &&
         !db::engine_of(url) && std::regex_search(url, std::regex(plugin.connect));
}

void check_end(const Description& plugin, const Arguments& arguments, const Situation& situation, bool is_sink) {
  const std::string purpose = "the plug-in " + plugin.name;
  bool follows_table = false;
  for (const Description::Option& option : plugin.options) {
    if (option.is_required && !claims(plugin, arguments) &&
        !(is_secret_name(option.name) && arguments.has(option.name + "-file")))
      require_option(arguments, purpose, {option.name});
    if (is_secret_name(option.name) || !arguments.text(option.name).contains(kTableMark)) continue;
    follows_table = true;
    if (situation.table.empty() && !situation.takes_all_tables)
      fail(ErrorKind::kUsage, "These rows have no name to put for {} in --{}.", kTableMark, option.name);
  }
  if (is_sink && situation.takes_all_tables && !follows_table && plugin.sink &&
      (plugin.sink->is_keyed || plugin.sink->replaces)) {
    fail(ErrorKind::kUsage, "The rows of different tables would overwrite each other. Put {} in --{}.", kTableMark,
         plugin.options.front().name);
  }
}

// A database's login is for the plug-in only if that takes the database's place.
void add_login(const Arguments& arguments, Json& options) {
  for (const char* name : {"connect", "table", "username"}) {
    if (const auto value = arguments.value(name)) options[name] = *value;
  }
  if (const auto password = read_password(arguments)) options["password"] = password->reveal();
}

Launch launch_of(const Description& plugin, const Arguments& arguments, const std::string& table) {
  const int64_t seconds = arguments.properties().integer("ladle.plugin.timeout-seconds").value_or(kUsualTimeoutSeconds);
  if (seconds < 1) fail(ErrorKind::kUsage, "ladle.plugin.timeout-seconds must be above 0.");
  Launch launch{.name = plugin.name, .program = plugin.program, .patience = std::chrono::seconds(seconds)};
  for (const Description::Option& option : plugin.options) {
    std::optional<std::string> value = arguments.value(option.name);
    if (is_secret_name(option.name)) {
      if (const auto path = arguments.value(option.name + "-file"); path && !value)
        value = read_password_file(*path, arguments.properties()).reveal();
      if (value) launch.options[option.name] = Secret(*value).reveal();
    } else if (value && !option.is_ours) {
      launch.options[option.name] = option.argument.empty() ? Json(*value != "false") : Json(with_table(*value, table));
    }
  }
  if (!arguments.has("connect") || claims(plugin, arguments)) add_login(arguments, launch.options);
  return launch;
}

// What it reads or writes.
std::string subject_of(const Description& plugin, const Launch& launch) {
  return launch.options.value(plugin.options.front().name, launch.options.value("table", ""));
}

std::string shown_as(const Description& plugin, const Launch& launch) {
  return fmt::format("{} '{}'", plugin.title, masked("", subject_of(plugin, launch)));
}

std::string token_scheme(const Description& plugin) { return fmt::format("plugin:{}:", plugin.name); }

class PluginOrigin final : public Origin {
 public:
  PluginOrigin(const Description& plugin, const Arguments& arguments, const Situation& situation)
      : launch_(launch_of(plugin, arguments, situation.table)), shown_(shown_as(plugin, launch_)) {}

  std::string shown() const override { return shown_; }
  std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& stop) const override {
    return open_source(launch_, request, stop);
  }
  Trial trial(const ReadRequest& request, const std::stop_token& stop) const override {
    const auto run = [=, this] {
      return fmt::format("{} has the columns {}.", shown_, join(names_of(open(request, stop)->schema()), ", "));
    };
    return {.subject = "Source", .run = run};
  }

 private:
  Launch launch_;
  std::string shown_;
};

class PluginDestination final : public Destination {
 public:
  PluginDestination(const Description& plugin, const Arguments& arguments, const Situation& situation)
      : spec_{.launch = launch_of(plugin, arguments, situation.table),
              .abilities = plugin.sink.value_or(Description::Sink()),
              .format = format_options(arguments, situation.table)},
        shown_(shown_as(plugin, spec_.launch)) {
    if (spec_.abilities.is_keyed) spec_.keys = RowKeys::Rules::of(plugin.title, plugin.name, arguments);
    spec_.address = token_scheme(plugin) + masked("", subject_of(plugin, spec_.launch));
  }

  std::string shown() const override { return shown_; }
  bool can_be_shared() const override { return !spec_.abilities.replaces; }
  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    return open_sink(spec_, std::move(request), stop);
  }

 private:
  SinkSpec spec_;
  std::string shown_;
};

bool was_committed(const Description& plugin, const Arguments& arguments, const Promise& promise,
                   const std::stop_token& stop) {
  // The job may name another target by now, or one for each table.
  Launch launch = launch_of(plugin, arguments, "");
  const std::string subject = promise.target.substr(token_scheme(plugin).size());
  if (const std::string& option = plugin.options.front().name; arguments.has(option) && !subject.contains(kMasked))
    launch.options[option] = subject;
  Conversation conversation(launch, stop);
  conversation.call("committed", {{"token", promise.token}});
  bool answer = false;
  conversation.reply([&](const Json& said) { answer = said.at("committed"); });
  return answer;
}

/// A plug-in's Connector, with the texts and options that its views refer to.
class Plugin {
 public:
  explicit Plugin(Description description)
      : description_(std::move(description)),
        section_(description_.title + " (plug-in)"),
        scheme_(token_scheme(description_)) {
    for (const Description::Option& own : description_.options) {
      const Groups kind = own.is_setting ? group::kOurs : group::kNew;
      options_.push_back({.name = own.name,
                          .argument = own.argument,
                          .groups = group::kImport | group::kExport | kind,
                          .help = own.help,
                          .choices = own.choices});
    }
    connector_ = {.name = description_.name,
                  .title = description_.title,
                  .number = kFirstPluginNumber + static_cast<int>(stable_digest(description_.name) % 1'000'000'000),
                  .options = {{section_, options_}},
                  .claims = [this](const Arguments& arguments) { return claims(description_, arguments); }};
    if (description_.is_source) connector_.source = SourceRole{.role = role(false), .make = maker<PluginOrigin>()};
    if (description_.sink) connector_.sink = sink_role(*description_.sink);
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  const Connector& connector() const { return connector_; }

 private:
  template <class End>
  std::function<std::unique_ptr<End>(const Arguments&, const Situation&)> maker() const {
    return [this](const Arguments& arguments, const Situation& situation) {
      return std::make_unique<End>(description_, arguments, situation);
    };
  }

  Role role(bool is_sink) const {
    return {.chosen_by = description_.options.front().name,
            .also_takes = "connect table username password P password-file password-alias",
            .was_in_sqoop = description_.was_in_sqoop,
            .check = [this, is_sink](const Arguments& arguments, const Situation& situation) {
              check_end(description_, arguments, situation, is_sink);
            }};
  }

  SinkRole sink_role(const Description::Sink& abilities) const {
    SinkRole sink{.role = role(true),
                  .replaced_by = abilities.replaces ? "replace" : "",
                  .merging = abilities.merges ? Merging::kAlways : Merging::kNever,
                  .is_atomic = abilities.is_atomic,
                  .syncing = {.implies = abilities.sync_sets},
                  .keeps_instants = abilities.values == Values::kText ? nullptr : always,
                  .make = maker<PluginDestination>()};
    if (abilities.keeps_tokens)
      sink.tokens = {.scheme = scheme_, .was_committed = std::bind_front(was_committed, std::cref(description_))};
    return sink;
  }

  Description description_;
  std::string section_;
  std::string scheme_;
  std::vector<Option> options_;
  Connector connector_;
};

void refuse_clashes(const Description& plugin, std::span<const Connector* const> others) {
  std::vector<OptionSet> sets{kConnectionOptions, kModeOptions, kFileOptions, kWritingText, kReadingText};
  sets.append_range(general_options());
  for (const Connector* other : others) {
    if (other->name == plugin.name || other->title == plugin.title)
      fail(ErrorKind::kUsage, "Another connector has that name or title.");
    sets.append_range(other->options);
  }
  for (const OptionSet& set : sets) {
    for (const Description::Option& option : plugin.options) {
      if (std::ranges::contains(set.options, option.name, &Option::name))
        fail(ErrorKind::kUsage, "There is an option --{} already.", option.name);
    }
  }
}

}  // namespace
}  // namespace ladle::plugin

std::vector<const ladle::Connector*> ladle::plugin_connectors(std::span<const Connector* const> others) {
  static std::deque<plugin::Plugin> plugins;
  std::vector<const Connector*> all(std::from_range, others);
  for (const auto& [name, program] : plugin::installed_programs()) {
    try {
      plugin::Description description = plugin::describe(name, program, false);
      plugin::refuse_clashes(description, all);
      all.push_back(&plugins.emplace_back(std::move(description)).connector());
    } catch (const Error& error) {
      log::warning(fmt::format("The plug-in '{}' is left out. {}", program.string(), error.what()));
    }
  }
  return {all.begin() + std::ssize(others), all.end()};
}
