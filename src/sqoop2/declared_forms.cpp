#include "sqoop2/declared_forms.h"

#include <deque>

#include "core/secret_names.h"
#include "job/registry.h"

namespace ladle::sqoop2 {
namespace {

// Only the first call of all_connectors gets here.
std::string_view kept(std::string text) {
  static std::deque<std::string> texts;
  return texts.emplace_back(std::move(text));
}

std::string camel_case(std::string_view option) {
  std::string name;
  for (std::string& word : split(option, '-')) {
    if (!name.empty()) word.front() = static_cast<char>(std::toupper(word.front()));
    name += word;
  }
  return name;
}

Input input_for(std::string_view config, const Option& option) {
  Input input{.name = kept(fmt::format("{}.{}", config, camel_case(option.name))),
              .type = option.argument.empty() ? InputType::kBoolean : InputType::kString,
              .label = kept(fmt::format("--{}", option.name)),
              .help = kept(fmt::format("{}.", option.help)),
              .option = option.name};
  if (!option.choices.empty()) {
    input.type = InputType::kEnum;
    input.words = kept(replace_all(option.choices, " ", ","));
  } else if (option.is_a_setting()) {
    input.role = is_secret_name(option.name) ? Role::kSecret : Role::kAddress;
  }
  return input;
}

}  // namespace

Connector declared_forms(const ladle::Connector& connector) {
  Config link{.name = "linkConfig", .label = connector.title};
  Config from{.name = "fromJobConfig", .label = "Source"};
  Config to{.name = "toJobConfig", .label = "Target"};
  const SinkRole sink = connector.sink.value_or(SinkRole());
  for (const Option& option : all_options()) {
    const bool is_own = std::ranges::contains(connector.options, option.section, &OptionSet::title);
    const bool is_mode =
        (sink.merging == Merging::kAlways && (option.name == "append" || option.name == "merge-key")) ||
        (connector.claims && option.name == sink.replaced_by);
    if (option.support != Support::kWorks || option.name == "hive-ddl-only" || (!is_own && !is_mode)) continue;
    if (option.is_a_setting()) {
      link.inputs.push_back(input_for(link.name, option));
      continue;
    }
    if ((option.groups & (group::kExport | group::kHCatalog)) != 0) from.inputs.push_back(input_for(from.name, option));
    to.inputs.push_back(input_for(to.name, option));
  }
  link.inputs.append_range(hadoop_inputs());
  return {.id = static_cast<ConnectorId>(connector.number),
          .name = kept(fmt::format("{}-connector", connector.name)),
          .java_class = kept(fmt::format("ladle.connector.{}", connector.name)),
          .carried_out_by = connector.name,
          .link = {link},
          .from = connector.source ? Form{from} : Form(),
          .to = connector.sink ? Form{to} : Form()};
}

}  // namespace ladle::sqoop2
