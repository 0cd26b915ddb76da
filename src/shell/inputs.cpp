#include "shell/inputs.h"

#include <algorithm>
#include <ctime>

#include "core/error.h"
#include "core/strings.h"
#include "types/zone.h"

namespace ladle::shell {
namespace {

InputType type_named(const std::string& name) {
  static const std::map<std::string, InputType> types = {
      {"INTEGER", InputType::kNumber}, {"LONG", InputType::kNumber},       {"BOOLEAN", InputType::kBoolean},
      {"ENUM", InputType::kEnum},      {"DATETIME", InputType::kDateTime}, {"LIST", InputType::kList},
      {"MAP", InputType::kMap}};
  const auto found = types.find(name);
  return found == types.end() ? InputType::kString : found->second;
}

Json value_from_wire(InputType type, const Json& input) {
  const auto value = input.find("value");
  if (value == input.end() || value->is_null()) return nullptr;
  if (type == InputType::kMap) return *value;
  const std::string text = text_at(input, "value");
  if (type != InputType::kList) return type == InputType::kString ? form_decode(text) : text;
  std::vector<std::string> elements = split(text, '&');
  std::ranges::transform(elements, elements.begin(), form_decode);
  return elements;
}

Json value_for_wire(const Input& input) {
  if (input.type == InputType::kString) return http::percent_encode(input.value.get<std::string>());
  if (input.type != InputType::kList) return input.value;
  std::vector<std::string> elements = input.value;
  for (std::string& element : elements) element = http::percent_encode(element);
  return join(elements, "&");
}

/// Takes epoch milliseconds, or ISO 8601. A time without an offset is local.
std::optional<int64_t> parse_instant(const std::string& text) {
  if (const auto millis = parse_integer<int64_t>(text)) return millis;
  std::tm fields{};
  const char* end = nullptr;
  for (const char* format : {"%FT%T", "%F %T", "%FT%R", "%F %R", "%F"}) {
    fields = {.tm_isdst = -1};
    if (end = strptime(text.c_str(), format, &fields); end != nullptr) break;
  }
  if (end == nullptr) return std::nullopt;
  std::string_view rest = end;
  std::string fraction;
  if (rest.starts_with('.')) {
    fraction = rest.substr(1, rest.find_first_not_of("0123456789", 1) - 1);
    rest.remove_prefix(fraction.size() + 1);
  }
  fraction.resize(3, '0');
  const std::optional<int> offset = rest.empty() || rest == "Z" ? 0 : Zone::parse_offset(rest);
  const int day = fields.tm_mday;
  const int64_t seconds = rest.empty() ? std::mktime(&fields) : timegm(&fields);
  if (!offset || fields.tm_mday != day) return std::nullopt;
  return (seconds - *offset) * 1000 + std::stoi(fraction);
}

Json parse_map(const std::string& text) {
  Json map = Json::object();
  for (const std::string& entry : split(text, '&')) {
    const size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) fail(ErrorKind::kUsage, "It takes KEY=VALUE&KEY=VALUE.");
    map[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return map;
}

Json connector_named(Api& api, const Json& entity, const std::string& key) {
  return api.find(Entity::kConnector, entity.at(key)).entity;
}

void add_configs(Draft& draft, std::string_view part, const Json& list, const Json& owner) {
  std::ranges::move(read_configs(part, list, owner), std::back_inserter(draft.configs));
}

}  // namespace

std::string Input::text() const {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  std::vector<std::string> parts;
  for (const auto& [key, each] : value.items())
    parts.push_back((value.is_object() ? key + "=" : "") + (each.is_string() ? each.get<std::string>() : ""));
  return join(parts, "&");
}

void Input::assign(const std::string& given) {
  if (given.empty()) {
    // The server keeps a secret that it is not sent.
    value = secret ? Json("") : Json();
    return;
  }
  const std::string word(trim(given));
  switch (type) {
    case InputType::kString: value = given; break;
    case InputType::kNumber:
      if (!parse_integer<int64_t>(word)) fail(ErrorKind::kUsage, "It takes a whole number.");
      value = word;
      break;
    case InputType::kBoolean: {
      const auto is_among = [&](std::string_view words) { return words.contains("|" + lower(word) + "|"); };
      const bool is_true = is_among("|true|yes|y|");
      if (!is_true && !is_among("|false|no|n|")) fail(ErrorKind::kUsage, "It takes true or false.");
      value = is_true ? "true" : "false";
      break;
    }
    case InputType::kEnum: {
      const auto chosen = std::ranges::find_if(choices, [&](const auto& c) { return equal_ignoring_case(c, word); });
      if (chosen == choices.end()) fail(ErrorKind::kUsage, "It takes one of {}.", join(choices, ", "));
      value = *chosen;
      break;
    }
    case InputType::kDateTime: {
      const std::optional<int64_t> millis = parse_instant(word);
      if (!millis) fail(ErrorKind::kUsage, "It takes a time such as 2024-05-01T10:00:00Z, or milliseconds since 1970.");
      value = std::to_string(*millis);
      break;
    }
    case InputType::kList: value = split(given, '&'); break;
    case InputType::kMap: value = parse_map(given);
  }
}

std::string Config::option_of(const Input& input) const {
  return fmt::format("{}-{}", part, replace_all(input.name, ".", "-"));
}

std::vector<Config> read_configs(std::string_view part, const Json& list, const Json& owner) {
  const Json& resources = owner.at("all-config-resources");
  const auto label_of = [&](const std::string& name) { return resources.value(name + ".label", name); };
  std::vector<Config> configs;
  for (const Json& config : list.at("configs")) {
    configs.push_back({.part = std::string(part), .name = config.at("name"), .label = label_of(config.at("name"))});
    for (const Json& input : config.at("inputs")) {
      const InputType type = type_named(input.at("type"));
      configs.back().inputs.push_back({.name = input.at("name"),
                                       .label = label_of(input.at("name")),
                                       .type = type,
                                       .secret = input.value("sensitive", false),
                                       .choices = split(text_at(input, "values"), ','),
                                       .value = value_from_wire(type, input),
                                       .declared = input});
    }
  }
  return configs;
}

Json Draft::request() const {
  Json saved = entity;
  saved["name"] = name;
  std::map<std::string, Json> lists;
  for (const Config& config : configs) {
    Json inputs = Json::array();
    for (const Input& input : config.inputs) {
      inputs.push_back(input.declared);
      inputs.back().erase("value");
      if (!input.value.is_null()) inputs.back()["value"] = value_for_wire(input);
    }
    lists[config.part]["configs"].push_back({{"name", config.name}, {"inputs", inputs}});
  }
  for (const auto& [part, list] : lists) saved[part + "-config-values"] = list;
  return {{fmt::format("{}s", noun_of(kind)), Json::array({saved})}};
}

std::vector<std::string> Draft::options() const {
  std::vector<std::string> names;
  for (const Config& config : configs) {
    for (const Input& input : config.inputs) names.push_back("--" + config.option_of(input));
  }
  return names;
}

void Draft::apply(const std::map<std::string, std::optional<std::string>>& given) {
  std::map<std::string, Input*> inputs;
  for (Config& config : configs) {
    for (Input& input : config.inputs) inputs[config.option_of(input)] = &input;
  }
  for (const auto& [option, value] : given) {
    // In 1.99.6, columnList was called columns, and had commas.
    const bool is_old_list = option.ends_with("-columns") && !inputs.contains(option);
    const auto found = inputs.find(is_old_list ? replace_all(option, "-columns", "-columnList") : option);
    if (found == inputs.end()) {
      fail(ErrorKind::kUsage, "This {} has no input --{}.{}", noun_of(kind), option,
           did_you_mean("--" + option, options()));
    }
    Input& input = *found->second;
    if (!value && input.type != InputType::kBoolean) fail(ErrorKind::kUsage, "--{} needs a value.", option);
    try {
      const std::string text = value.value_or("true");
      if (is_old_list) {
        input.assign_names(text);
      } else {
        input.assign(text);
      }
    } catch (const Error& error) {
      fail(ErrorKind::kUsage, "The value of --{} does not suit it. {}", option, error.what());
    }
  }
}

void Input::assign_names(const std::string& given) {
  value = nullptr;
  for (const std::string& each : split(given, ',')) value.push_back(trim(each));
}

Draft new_link(const Json& connector) {
  Draft draft{.kind = Entity::kLink,
              .entity = {{"id", -1}, {"enabled", true}, {"connector-name", connector.at("name")}}};
  add_configs(draft, "link", connector.at("link-config"), connector);
  return draft;
}

Draft new_job(Api& api, const Json& from_link, const Json& to_link) {
  Draft draft{.kind = Entity::kJob, .entity = {{"id", -1}, {"enabled", true}}};
  const auto add_end = [&](const std::string& part, const std::string& direction, const Json& link) {
    const Json connector = connector_named(api, link, "connector-name");
    if (!connector.at("job-config").contains(direction)) {
      fail(ErrorKind::kUsage, "Link {} cannot be a job's {} link, since {} does not support that direction.",
           text_at(link, "name"), direction, text_at(connector, "name"));
    }
    draft.entity[part + "-link-name"] = link.at("name");
    draft.entity[part + "-connector-name"] = connector.at("name");
    add_configs(draft, part, connector.at("job-config").at(direction), connector);
  };
  add_end("from", "FROM", from_link);
  add_end("to", "TO", to_link);
  const Json driver = api.call("GET", "v1/driver/");
  add_configs(draft, "driver", driver.at("job-config"), driver);
  return draft;
}

Draft draft_of(Api& api, Entity kind, const Json& entity) {
  Draft draft{.kind = kind, .entity = entity, .name = entity.at("name")};
  if (kind == Entity::kLink) {
    add_configs(draft, "link", entity.at("link-config-values"), connector_named(api, entity, "connector-name"));
    return draft;
  }
  for (const std::string part : {"from", "to"})
    add_configs(draft, part, entity.at(part + "-config-values"),
                connector_named(api, entity, part + "-connector-name"));
  add_configs(draft, "driver", entity.at("driver-config-values"), api.call("GET", "v1/driver/"));
  return draft;
}

}  // namespace ladle::shell
