#include "sqoop2/wire.h"

#include <algorithm>
#include <utility>

#include "core/strings.h"
#include "storage/http/client.h"
#include "types/utf8.h"

namespace ladle::sqoop2 {
namespace {

constexpr const char* kCounterGroup = "org.apache.sqoop.submission.counter.SqoopCounters";
constexpr int kDriverId = 8;
constexpr std::array<std::string_view, 8> kInputTypeNames = {"STRING",   "INTEGER", "BOOLEAN", "ENUM",
                                                             "DATETIME", "LIST",    "MAP",     "LONG"};

enum class Side : uint8_t { kLink, kFrom, kTo, kDriver };

std::string form_encode(std::string_view text) { return replace_all(http::percent_encode(text, " *"), " ", "+"); }

Json value_json(const Input& input, const Values& values) {
  if (input.type == InputType::kMap) return values.entries.at(input.name);
  if (input.type == InputType::kString) return form_encode(values.text(input.name));
  if (input.type != InputType::kList) return values.text(input.name);
  std::vector<std::string> elements = values.list(input.name);
  for (std::string& element : elements) element = form_encode(element);
  return join(elements, "&");
}

Json input_json(const Input& input, int id, const Values& values) {
  Json json = {{"id", id},
               {"name", input.name},
               {"type", kInputTypeNames.at(std::to_underlying(input.type))},
               {"sensitive", input.role == Role::kSecret},
               {"editable", "ANY"},
               {"overrides", ""},
               {"validators", Json::array()}};
  if (input.type == InputType::kString) json["size"] = input.size;
  if (input.type == InputType::kEnum) json["values"] = input.words;
  if (input.type == InputType::kMap)
    json["sensitive-pattern"] = fmt::format("(?i)(.*({}).*)", replace_all(input.words, ",", "|"));
  if (values.has(input.name)) json["value"] = value_json(input, values);
  return json;
}

// The ids of configs and inputs have no meaning, but clients expect them to differ.
Json form_json(const Form& form, int owner, Side side, const Values& values = {}) {
  int id = (owner * 1000) + (std::to_underlying(side) * 100);
  Json configs = Json::array();
  for (const Config& config : form) {
    Json inputs = Json::array();
    for (const Input& input : config.inputs) inputs.push_back(input_json(input, ++id, values));
    configs.push_back({{"id", ++id},
                       {"name", config.name},
                       {"type", side == Side::kLink ? "LINK" : "JOB"},
                       {"validators", Json::array()},
                       {"inputs", std::move(inputs)}});
  }
  return {{"configs", std::move(configs)}, {"validators", Json::array()}};
}

void add_resources(const Form& form, Json& resources) {
  for (const Config& config : form) {
    for (const std::string_view part : {"label", "help"})
      resources[fmt::format("{}.{}", config.name, part)] = config.label;
    for (const Input& input : config.inputs) {
      resources[fmt::format("{}.label", input.name)] = input.label;
      resources[fmt::format("{}.help", input.name)] = input.help;
    }
  }
}

Json entity_json(const Entity& entity) {
  return {{"id", entity.id},
          {"name", entity.name},
          {"enabled", entity.enabled},
          {"creation-user", entity.creation_user},
          {"creation-date", entity.creation_date},
          {"update-user", entity.update_user},
          {"update-date", entity.update_date}};
}

std::string_view status_of(State state) {
  if (state == State::kQueued) return "BOOTING";
  if (state == State::kRunning) return "RUNNING";
  return state == State::kSucceeded ? "SUCCEEDED" : "FAILED";
}

// Null if the key is absent.
const Json& member_of(const Json& object, std::string_view key) {
  static const Json absent;
  if (!object.is_object()) refuse(kWrongType, "Expected an object, with the key '{}'.", key);
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

template <class T>
T member_or(const Json& object, std::string_view key, T absent) {
  const Json& member = member_of(object, key);
  if (member.is_null()) return absent;
  const Json like = absent;
  if (like.is_number() ? !member.is_number_integer() : member.type() != like.type())
    refuse(kWrongType, "The value of '{}' must be a {}.", key, like.type_name());
  return member.get<T>();
}

std::string text_in(const Json& object, std::string_view key) { return member_or(object, key, std::string()); }
// Nothing that is added to or taken from it can overflow.
int64_t count_in(const Json& object, std::string_view key) {
  return std::clamp<int64_t>(member_or<int64_t>(object, key, 0), 0, int64_t{1} << 53);
}

const Json& array_in(const Json& object, std::string_view key) {
  const Json& member = member_of(object, key);
  if (member.is_null()) refuse(kMissingKey, "The key '{}' is missing.", key);
  if (!member.is_array()) refuse(kWrongType, "The value of '{}' must be an array.", key);
  return member;
}

void take_entity(const Json& json, Entity& entity) {
  entity = {.id = count_in(json, "id"),
            .name = text_in(json, "name"),
            .enabled = member_or(json, "enabled", true),
            .creation_user = text_in(json, "creation-user"),
            .creation_date = count_in(json, "creation-date"),
            .update_user = text_in(json, "update-user"),
            .update_date = count_in(json, "update-date")};
}

std::string checked_value(std::string text) {
  if (text.size() > kLongestValue) fail(ErrorKind::kUsage, "has more than {} bytes", with_commas(kLongestValue));
  if (!is_utf8(text) || text.contains('\0')) fail(ErrorKind::kUsage, "must be UTF-8 text");
  return text;
}

std::string scalar_text(const Json& value) {
  if (value.is_structured()) fail(ErrorKind::kUsage, "must be a string");
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : json_text(value);
}

Json list_value(const Json& value, bool has_commas) {
  Json list = Json::array();
  if (value.is_array()) {
    for (const Json& element : value) list.push_back(checked_value(scalar_text(element)));
  } else if (has_commas) {
    for (const std::string& part : split(checked_value(form_decode(scalar_text(value))), ','))
      list.push_back(trim(part));
  } else {
    for (const std::string& part : split(scalar_text(value), '&')) list.push_back(checked_value(form_decode(part)));
  }
  return list.empty() ? Json() : list;
}

Json map_value(const Json& value) {
  if (value.is_string() && scalar_text(value).empty()) return {};
  if (!value.is_object()) fail(ErrorKind::kUsage, "must be an object of strings");
  Json map;
  for (const auto& [key, setting] : value.items()) map[checked_value(key)] = checked_value(scalar_text(setting));
  return map;
}

// Null if it leaves the input unset. Throws a usage Error that completes "the input ...".
Json input_value(const Input& input, const Json& value, bool has_commas) {
  if (input.type == InputType::kList) return list_value(value, has_commas);
  if (input.type == InputType::kMap) return map_value(value);
  if (input.type == InputType::kString) return checked_value(form_decode(scalar_text(value)));
  std::string text(trim(scalar_text(value)));
  if (text.empty()) return {};
  if (input.type == InputType::kBoolean) {
    if (lower(text) != "true" && lower(text) != "false") fail(ErrorKind::kUsage, "must be true or false");
    return lower(text);
  }
  if (input.type == InputType::kEnum) {
    if (!std::ranges::contains(split(input.words, ','), text))
      fail(ErrorKind::kUsage, "must be one of {}", input.words);
    return text;
  }
  if (input.type == InputType::kDateTime && !parse_integer<int64_t>(text))
    fail(ErrorKind::kUsage, "must be milliseconds since 1970");
  if ((input.type == InputType::kInteger && !parse_integer<int32_t>(text)) ||
      (input.type == InputType::kLong && !parse_integer<int64_t>(text)))
    fail(ErrorKind::kUsage, "must be a whole number");
  return text;
}

void take_input(const Json& json, const Form& form, Values& values, Problems& problems) {
  const std::string name = text_in(json, "name");
  const Json& value = member_of(json, "value");
  if (value.is_null()) return;
  // 1.99.6 has this in place of a list.
  const bool has_commas = name.ends_with("JobConfig.columns") && find_input(form, name) == nullptr;
  const Input* input = find_input(form, has_commas ? replace_all(name, ".columns", ".columnList") : name);
  if (input == nullptr) {
    if (!value.is_string() || !scalar_text(value).empty())
      problems.error("", fmt::format("There is no input '{:.255}'.", name));
    return;
  }
  try {
    if (Json taken = input_value(*input, value, has_commas); !taken.is_null())
      values.entries[input->name] = std::move(taken);
  } catch (const Error& error) {
    problems.error(input->name, fmt::format("{} {}.", input->label, error.what()));
  }
}

Values take_values(const Json& entity, std::string_view key, const Form& form, Problems& problems) {
  Values values;
  const Json& list = member_of(entity, key);
  if (list.is_null()) refuse(kMissingKey, "The key '{}' is missing.", key);
  for (const Json& config : list.is_array() ? list : array_in(list, "configs")) {
    for (const Json& input : array_in(config, "inputs")) take_input(input, form, values, problems);
  }
  return values;
}

}  // namespace

std::string external_id_of(const Run& run) {
  return run.details.external_id.empty() ? fmt::format("job_local_{:04}", run.id) : run.details.external_id;
}

Json connector_json(const Connector& connector) {
  const int id = std::to_underlying(connector.id);
  Json directions = Json::object();
  if (!connector.from.empty()) directions["FROM"] = form_json(connector.from, id, Side::kFrom);
  if (!connector.to.empty()) directions["TO"] = form_json(connector.to, id, Side::kTo);
  Json resources;
  for (const Form* form : {&connector.link, &connector.from, &connector.to}) add_resources(*form, resources);
  return {{"id", id},
          {"name", connector.name},
          {"class", connector.java_class},
          {"version", kSqoopVersion},
          {"link-config", form_json(connector.link, id, Side::kLink)},
          {"job-config", std::move(directions)},
          {"all-config-resources", std::move(resources)}};
}

Json driver_json() {
  Json resources;
  add_resources(driver_form(), resources);
  return {{"id", kDriverId},
          {"version", "1"},
          {"job-config", form_json(driver_form(), kDriverId, Side::kDriver)},
          {"all-config-resources", std::move(resources)}};
}

Json link_json(const Link& link) {
  const Connector& connector = connector_of(link.connector);
  Json json = entity_json(link);
  json["connector-name"] = connector.name;
  json["connector-id"] = connector.id;
  json["link-config-values"] = form_json(connector.link, std::to_underlying(connector.id), Side::kLink, link.values);
  return json;
}

Json job_json(const Job& job, const Contents& contents) {
  Json json = entity_json(job);
  for (const Side side : {Side::kFrom, Side::kTo}) {
    const bool is_from = side == Side::kFrom;
    const std::string prefix = is_from ? "from-" : "to-";
    const Link& link = is_from ? contents.source_of(job) : contents.target_of(job);
    const Connector& connector = connector_of(link.connector);
    json[prefix + "link-name"] = link.name;
    json[prefix + "link-id"] = link.id;
    json[prefix + "connector-name"] = connector.name;
    json[prefix + "connector-id"] = connector.id;
    json[prefix + "config-values"] = form_json(is_from ? connector.from : connector.to,
                                               std::to_underlying(connector.id), side, is_from ? job.from : job.to);
  }
  json["driver-config-values"] = form_json(driver_form(), kDriverId, Side::kDriver, job.driver);
  return json;
}

Json submission_json(const Job& job, const Run* run) {
  const int64_t now = now_millis();
  Json json = {{"job-name", job.name}, {"job", job.id},        {"status", "NEVER_EXECUTED"},
               {"progress", -1.0},     {"creation-date", now}, {"last-update-date", now}};
  if (run == nullptr) return json;
  json["id"] = run->id;
  json["status"] = status_of(run->state);
  json["progress"] = run->progress().value_or(-1.0);
  json["creation-user"] = run->user;
  json["creation-date"] = run->created;
  // Sqoop's own spelling.
  json["last-udpate-user"] = run->stopped_by.empty() ? run->user : run->stopped_by;
  if (run->is_over()) json["last-update-date"] = run->ended;
  json["external-id"] = external_id_of(*run);
  if (!run->details.external_link.empty()) json["external-link"] = run->details.external_link;
  if (!run->error.empty()) json["error-summary"] = json["error-details"] = run->error;
  if (run->state == State::kRunning || run->state == State::kSucceeded)
    json["counters"][kCounterGroup] = {{"ROWS_READ", run->rows}, {"ROWS_WRITTEN", run->rows}};
  return json;
}

Json validation_json(std::span<const Problems> problems) {
  Json results = Json::array();
  for (const Problems& of_form : problems) results.push_back(of_form.json());
  return {{"validation-result", std::move(results)}};
}

const Json& only_entity(const Json& body, std::string_view kind) {
  if (const Json& single = member_of(body, kind); single.is_object()) return single;
  const Json& list = array_in(body, fmt::format("{}s", kind));
  if (list.size() != 1) refuse(kInvalidRequest, "Expected one {}, and got {}.", kind, list.size());
  return list.front();
}

std::string reference_in(const Json& object, std::string_view key) {
  if (!member_of(object, key).is_number()) return text_in(object, key);
  return count_in(object, key) == 0 ? "" : std::to_string(count_in(object, key));
}

Link link_from_json(const Json& json, Problems& problems) {
  std::string name = reference_in(json, "connector-name");
  if (name.empty()) name = reference_in(json, "connector-id");
  if (name.empty()) refuse(kMissingKey, "The key 'connector-name' is missing.");
  const Connector* connector = find_connector(name);
  if (connector == nullptr) refuse(kNoSuchEntity, "There is no connector '{:.255}'.", name);
  Link link;
  take_entity(json, link);
  link.connector = connector->id;
  link.values = take_values(json, "link-config-values", connector->link, problems);
  return link;
}

Job job_from_json(const Json& json, const Link& from, const Link& to, JobProblems& problems) {
  const Connector& source = connector_of(from.connector);
  if (source.from.empty()) refuse(kInvalidArgument, "Connector {} does not support the FROM direction.", source.name);
  Job job;
  take_entity(json, job);
  job.from_link = from.id;
  job.to_link = to.id;
  job.from = take_values(json, "from-config-values", source.from, problems[0]);
  job.to = take_values(json, "to-config-values", connector_of(to.connector).to, problems[1]);
  if (json.contains("driver-config-values"))
    job.driver = take_values(json, "driver-config-values", driver_form(), problems[2]);
  return job;
}

Run run_from_json(const Json& json) {
  const std::string status = text_in(json, "status");
  Run run{.state = status == "SUCCEEDED" ? State::kSucceeded : State::kFailed,
          .user = text_in(json, "creation-user"),
          .created = count_in(json, "creation-date"),
          .started = count_in(json, "creation-date"),
          .ended = count_in(json, "last-update-date"),
          .error = text_in(json, "error-summary"),
          .details = {.external_id = text_in(json, "external-id"), .external_link = text_in(json, "external-link")}};
  if (status == "BOOTING" || status == "RUNNING") run.error = "It had not ended when the dump was made.";
  if (const Json& groups = member_of(json, "counters"); groups.contains(kCounterGroup)) {
    const Json& counters = groups.at(kCounterGroup);
    run.rows = count_in(counters, counters.contains("ROWS_WRITTEN") ? "ROWS_WRITTEN" : "ROWS_READ");
  }
  return run;
}

}  // namespace ladle::sqoop2
