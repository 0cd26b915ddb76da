#include "job/check.h"

#include <algorithm>

#include "engine/reach.h"
#include "job/registry.h"
#include "option/rules.h"
#include "option/settings.h"
#include "option/shared.h"

namespace ladle {
namespace {

bool is_among(const Option& option, const OptionSet& set) { return option.section == set.title; }

bool is_among(const Option& option, std::span<const OptionSet> sets) {
  return std::ranges::any_of(sets, [&](const OptionSet& set) { return is_among(option, set); });
}

bool takes(const Endpoint& end, const Role& role, const Option& option) {
  return is_among(option, connector_named(end.connector).options) ||
         std::ranges::any_of(role.takes, [&](const OptionSet* set) { return is_among(option, *set); }) ||
         std::ranges::contains(split(role.also_takes, ' '), option.name);
}

bool takes_mode(const SinkRole& sink, std::string_view option) {
  return option == "append" || ((option == "delete-target-dir" || option == "replace") && !sink.replaced_by.empty()) ||
         (option == "merge-key" && sink.merging != Merging::kNever) || (option == "validate" && sink.validates);
}

std::vector<const Option*> options_not_taken(const JobSpec& spec) {
  std::vector<const Option*> options = spec.options.given();
  std::erase_if(options, [&](const Option* option) {
    return option->support == Support::kNoEffect || is_among(*option, general_options()) ||
           takes_mode(spec.sink(), option->name) || takes(spec.from, spec.source().role, *option) ||
           takes(spec.to, spec.sink().role, *option);
  });
  return options;
}

bool is_export(const JobSpec& spec) {
  return spec.from.connector != kTableConnector && spec.to.connector == kTableConnector;
}

// The options that would have chosen the connector which declares `option`. Empty if there are none.
std::string choosers_of(const Option& option, const JobSpec& spec) {
  for (const Connector* owner : all_connectors()) {
    if (!is_among(option, owner->options)) continue;
    const bool as_sink = !is_export(spec);
    if (as_sink ? !owner->sink : !owner->source) break;
    const std::string_view names = as_sink ? owner->sink->role.chosen_by : owner->source->role.chosen_by;
    return names.empty() ? "" : "--" + replace_all(names, " ", " or --");
  }
  return "";
}

// The end that is not the database, by the option that chose it if there is one.
std::string far_end(const JobSpec& spec) {
  const bool is_sink = !is_export(spec);
  for (const std::string& option : split(is_sink ? spec.sink().role.chosen_by : spec.source().role.chosen_by, ' ')) {
    if (spec.options.has(option)) return "--" + option;
  }
  return std::string(connector_named(is_sink ? spec.to.connector : spec.from.connector).title);
}

bool is_tolerated(const Option& option, const JobSpec& spec) {
  return option.is_sqoops() && option.name != "validate" && spec.source().role.was_in_sqoop &&
         spec.sink().role.was_in_sqoop;
}

void check_end(const Endpoint& end, const Role& role, const Situation& situation) {
  check_declared_rules(end.options);
  if (role.check != nullptr) role.check(end.options, situation);
  if (situation.is_remote && !role.runs_on_yarn)
    refuse_remote_tasks(fmt::format("Tasks on YARN cannot work with {}", connector_named(end.connector).title));
}

std::string_view yes_or_no(bool answer) { return answer ? "yes" : "no"; }

std::string heading_of(const Connector& connector, const Role& role) {
  return fmt::format("| {} | {} ", connector.title,
                     role.chosen_by.empty() ? "default" : "`--" + replace_all(role.chosen_by, " ", "`, `--") + "`");
}

}  // namespace

void check_job(const JobSpec& spec) {
  const Situation situation = spec.situation();
  const Connector& target = connector_named(spec.to.connector);
  if (spec.compares && !target.source) fail(ErrorKind::kUsage, "verify cannot read from {}.", target.title);
  check_declared_rules(spec.options);
  transfer_options(spec.options);
  check_end(spec.from, spec.source().role, situation);
  check_end(spec.to, spec.sink().role, situation);
  if (spec.options.has("merge-key") && spec.sink().merging == Merging::kAlways &&
      trim(spec.options.text("merge-key")).empty())
    fail(ErrorKind::kUsage, "--merge-key names no column.");

  for (const Option* option : options_not_taken(spec)) {
    if (is_tolerated(*option, spec)) continue;
    if (const std::string choosers = choosers_of(*option, spec); !choosers.empty())
      fail(ErrorKind::kUsage, "--{} needs {}.", option->name, choosers);
    fail(ErrorKind::kUsage, "--{} cannot be used with {}, where it would have no effect. Leave it out.", option->name,
         far_end(spec));
  }
}

std::vector<IdleOptions> idle_options(const JobSpec& spec) {
  std::vector<IdleOptions> idle;
  for (const Option* option : options_not_taken(spec)) {
    const std::string choosers = choosers_of(*option, spec);
    const std::string circumstance = choosers.empty() ? fmt::format("With {}", far_end(spec)) : "Without " + choosers;
    if (idle.empty() || idle.back().circumstance != circumstance) idle.push_back({.circumstance = circumstance});
    idle.back().options.push_back(fmt::format("--{}", option->name));
  }
  return idle;
}

std::vector<std::string> differences_of(const JobSpec& spec) {
  std::vector<std::string> lines;
  for (const auto& [end, role] : {std::pair(&spec.from, &spec.source().role), {&spec.to, &spec.sink().role}}) {
    if (role->differences != nullptr) lines.append_range(role->differences(end->options, spec.situation()));
  }
  return lines;
}

std::string capabilities_page() {
  std::string sources;
  std::string sinks;
  for (const Connector* connector : all_connectors()) {
    if (const auto& source = connector->source) {
      sources += heading_of(*connector, source->role) +
                 fmt::format("| {} | {} | {} |\n", yes_or_no(source->is_incremental), yes_or_no(source->lists_tables),
                             yes_or_no(source->role.runs_on_yarn));
    }
    if (const auto& sink = connector->sink) {
      constexpr std::array kMerging = {"no", "with `lastmodified`", "yes"};
      sinks += heading_of(*connector, sink->role) +
               fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", sink->is_atomic ? "all or nothing" : "row by row",
                           sink->replaced_by.empty() ? "no" : fmt::format("`--{}`", sink->replaced_by),
                           kMerging.at(std::to_underlying(sink->merging)), yes_or_no(sink->validates),
                           yes_or_no(connector->source.has_value()),
                           sink->tokens.was_committed != nullptr ? "exactly once" : "at least once",
                           yes_or_no(sink->role.runs_on_yarn));
    }
  }
  return fmt::format(
      "# What works with what\n\n<!-- Made by `ladle help --capabilities`. -->\n\n"
      "`import`, `import-all-tables` and `copy` read a database, and `export` loads one. The [server](server.md)\n"
      "joins any source but a mainframe to any target. An option that neither end of a job takes is an error, unless "
      "Sqoop accepted\n"
      "it there: then it draws a warning.\n\n"
      "| Source | Chosen by | `--incremental` | All tables | `--runner yarn` |\n|---|---|---|---|---|\n{}\n"
      "Every target can be added to. One that can be replaced takes `--replace` too. Where rows are committed\n"
      "one by one, a failure can leave some of them, and running the command again writes them all.\n\n"
      "| Target | Chosen by | Commits | Replaced by | `--merge-key` | `--validate` | `verify` | A saved job delivers | "
      "`--runner yarn` |\n"
      "|---|---|---|---|---|---|---|---|---|\n{}",
      sources, sinks);
}

}  // namespace ladle
