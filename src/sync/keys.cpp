#include "sync/keys.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "job/registry.h"

namespace ladle::sync {
namespace {

using SchemaJson = nlohmann::ordered_json;

// clang-format off
constexpr auto kOwnKeys = std::to_array<Option>({
    Option{"mode", "MODE", 0, "replace the table in each run, append the rows past the check column, merge those by key, or apply the database's log"}.one_of("replace append merge log"),
    {"history", "", 0, "Under the mode log, append every change instead of keeping the current rows"},
    Option{"on-schema-change", "MODE", 0, "follow the source's columns, or stop the table"}.one_of("follow stop"),
    {"into", "NAME", 0, "The target's name, in which {table} and {schema} stand for the source's. Tables with the same are shards"},
    {"shard-column", "COLUMN", 0, "A new column that names each row's source table, and joins the key"},
    {"mask-key-file", "PATH", 0, "The key of hmac-sha256"},
});
constexpr Option kServerName{"name", "NAME", 0, "What stands for this server in a shard column; by default its address"};
// clang-format on

// A sync decides these itself, or could not keep its promises with them.
constexpr std::string_view kNotInSync =
    " append as-binaryfile bindir boundary-query call clear-staging-table commit create-hive-table create-table"
    " delete-target-dir hive-ddl-only hive-overwrite iceberg-overwrite iceberg-table incremental init json-schema key"
    " left log-format mapreduce-job-name only drop follow plan query reload replace right runner runs staging-table"
    " table to-table update-key update-mode verify verbose help ";
// These are for the run as a whole, as are those of a connection.
constexpr std::string_view kNotForOneTable =
    " follow-interval metrics-address metrics-file lock-policy max-bytes-per-second max-rows-per-second meta-connect"
    " meta-password meta-username num-mappers report retries retry-wait snapshot to-connect to-password"
    " to-password-file to-schema to-username ";

bool is_listed(std::string_view list, std::string_view name) { return list.contains(fmt::format(" {} ", name)); }

const Option* option_named(std::string_view name) { return &*std::ranges::find(all_options(), name, &Option::name); }

std::vector<Key> list_keys(Place place) {
  using namespace group;
  constexpr Groups kTaken = kConnection | kImport | kOneTable | kIncremental | kValidate | kTextOut | kCodegen | kHive |
                            kLadle | kCopy | kLoad | kSync;
  std::vector<Key> keys;
  if (place == Place::kFrom) keys = {{"schema", option_named("schema-name")}, {"name", &kServerName}};
  if (place == Place::kTo) {
    for (const char* name : {"to-connect", "to-username", "to-password", "to-password-file", "to-schema"})
      keys.push_back({std::string_view(name).substr(3), option_named(name)});
  }
  for (const Option& option : kOwnKeys) keys.push_back({option.name, &option});
  for (const Option& option : all_options()) {
    const bool is_connections = (option.groups & kConnection) != 0;
    if ((option.groups & kTaken) == 0 || option.support != Support::kWorks || is_listed(kNotInSync, option.name))
      continue;
    if (place == Place::kTable && (is_connections || is_listed(kNotForOneTable, option.name))) continue;
    if (place == Place::kTo && (is_connections || option.name.starts_with("to-"))) continue;
    keys.push_back({option.name, &option});
  }
  if (place != Place::kTable) keys.push_back({"m", option_named("num-mappers")});
  return keys;
}

// Any value may be ${NAME}, which is a string.
SchemaJson schema_of(const Option& option) {
  const SchemaJson variable{{"type", "string"}, {"pattern", R"(\$\{\w+\})"}};
  const SchemaJson scalar{{"type", {"string", "number", "boolean"}}};
  SchemaJson forms{scalar};
  if (option.argument.empty()) forms = {SchemaJson{{"type", "boolean"}}, variable};
  if (option.is_number()) forms = {SchemaJson{{"type", "integer"}}, variable};
  if (!option.choices.empty()) forms = {SchemaJson{{"enum", split(option.choices, ' ')}}, variable};
  if (forms.is_object()) forms = SchemaJson::array({forms});
  if (takes_list(option)) forms.push_back({{"type", "array"}, {"items", scalar}});
  if (option.is_mapping()) forms.push_back({{"type", "object"}, {"additionalProperties", scalar}});
  return {{"description", option.help}, {"anyOf", forms}};
}

std::string_view definition_of(const Option& option) { return &option == &kServerName ? "server-name" : option.name; }

SchemaJson schema_at(Place place, SchemaJson properties = SchemaJson::object()) {
  SchemaJson masks = split(kMasks, ' ');
  masks.push_back(nullptr);
  properties["mask"] = {{"description", "By column, what takes the place of its values"},
                        {"type", "object"},
                        {"additionalProperties", {{"enum", masks}}}};
  for (const auto& [name, option] : keys_at(place))
    properties[name] = {{"$ref", fmt::format("#/definitions/{}", definition_of(*option))}};
  return {{"type", "object"}, {"additionalProperties", false}, {"properties", std::move(properties)}};
}

}  // namespace

std::span<const Key> keys_at(Place place) {
  static const std::array keys{list_keys(Place::kTop), list_keys(Place::kFrom), list_keys(Place::kTo),
                               list_keys(Place::kTable)};
  return keys.at(std::to_underlying(place));
}

bool is_own_key(std::string_view name) {
  return name == kServerName.name || std::ranges::contains(kOwnKeys, name, &Option::name);
}

std::string json_schema() {
  const SchemaJson text{{"type", "string"}};
  const SchemaJson server{{"$ref", "#/definitions/server"}};
  const auto one_or_more = [](const SchemaJson& item) {
    return SchemaJson{{"anyOf", {item, {{"type", "array"}, {"items", item}}}}};
  };
  SchemaJson entry = schema_at(Place::kTable, {{"table", text}});
  entry["required"] = {"table"};
  SchemaJson schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A file for ladle sync"}};
  schema.update(schema_at(Place::kTop, {{"name", text},
                                        {"from", one_or_more(server)},
                                        {"to", schema_at(Place::kTo)},
                                        {"tables", {{"type", "array"}, {"items", {{"anyOf", {text, entry}}}}}},
                                        {"exclude", one_or_more(text)},
                                        {"properties", {{"type", "object"}}}}));
  schema["required"] = {"from", "to"};
  schema["definitions"]["server"] = schema_at(Place::kFrom);
  for (const Place place : {Place::kFrom, Place::kTo}) {
    for (const Key& key : keys_at(place)) schema["definitions"][definition_of(*key.option)] = schema_of(*key.option);
  }
  return schema.dump() + "\n";
}

}  // namespace ladle::sync
