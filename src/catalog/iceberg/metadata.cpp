#include "catalog/iceberg/metadata.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/clock.h"
#include "core/error.h"
#include "core/random_name.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

constexpr int kNoPartitionId = 999;
constexpr int64_t kUsualVersionsKept = 100;

json empty_metadata() {
  json metadata{{"format-version", 2},   {"last-sequence-number", 0},           {"last-updated-ms", now_millis()},
                {"last-column-id", 0},   {"last-partition-id", kNoPartitionId}, {"properties", json::object()},
                {"refs", json::object()}};
  for (const char* list : {"schemas", "partition-specs", "sort-orders", "snapshots", "snapshot-log", "metadata-log"})
    metadata[list] = json::array();
  return metadata;
}

void raise_to_ids(json& last, const json& fields, const char* id) {
  for (const json& field : fields) last = std::max(last.get<int>(), field.at(id).get<int>());
}

// Whatever a request adds, it also makes current.
void apply_update(json& metadata, const json& update) {
  const std::string action = update.at("action");
  if (action == "assign-uuid") {
    metadata["table-uuid"] = update.at("uuid");
  } else if (action == "set-location") {
    metadata["location"] = update.at("location");
  } else if (action == "set-properties") {
    metadata["properties"].update(update.at("updates"));
  } else if (action == "add-schema") {
    metadata["schemas"].push_back(update.at("schema"));
    metadata["current-schema-id"] = update.at("schema").at("schema-id");
    raise_to_ids(metadata["last-column-id"], update.at("schema").at("fields"), "id");
  } else if (action == "add-spec") {
    metadata["partition-specs"].push_back(update.at("spec"));
    metadata["default-spec-id"] = update.at("spec").at("spec-id");
    raise_to_ids(metadata["last-partition-id"], update.at("spec").at("fields"), "field-id");
  } else if (action == "add-sort-order") {
    metadata["sort-orders"].push_back(update.at("sort-order"));
    metadata["default-sort-order-id"] = update.at("sort-order").at("order-id");
  } else if (action == "add-snapshot") {
    const json& snapshot = update.at("snapshot");
    metadata["snapshots"].push_back(snapshot);
    metadata["last-sequence-number"] = snapshot.at("sequence-number");
    metadata["last-updated-ms"] = snapshot.at("timestamp-ms");
  } else if (action == "set-snapshot-ref") {
    json& ref = metadata["refs"]["main"] = update;
    for (const char* key : {"action", "ref-name"}) ref.erase(key);
    metadata["current-snapshot-id"] = update.at("snapshot-id");
    metadata["snapshot-log"].push_back(
        {{"snapshot-id", update.at("snapshot-id")}, {"timestamp-ms", metadata.at("last-updated-ms")}});
  } else if (action == "remove-snapshots") {
    const auto is_removed = [&](const json& each) { return each.at("snapshot-id") == update.at("snapshot-ids").at(0); };
    for (const char* list : {"snapshots", "snapshot-log", "statistics", "partition-statistics"}) {
      if (member(metadata, list).is_array()) std::erase_if(metadata[list].get_ref<json::array_t&>(), is_removed);
    }
  } else if (action != "upgrade-format-version" && !action.starts_with("set-current-") &&
             !action.starts_with("set-default-")) {
    fail(ErrorKind::kInternal, "There is no update '{}' for Iceberg's metadata.", action);
  }
}

std::string random_uuid() {
  const std::string digits = random_token();
  const std::string_view all = digits;
  return fmt::format("{}-{}-4{}-8{}-{}", all.substr(0, 8), all.substr(8, 4), all.substr(13, 3), all.substr(17, 3),
                     all.substr(20));
}

}  // namespace

json new_metadata(std::span<const Field> fields, const PartitionSpec& spec, const std::string& location,
                  const Properties& properties) {
  json metadata = empty_metadata();
  metadata.update({{"table-uuid", random_uuid()}, {"location", location}, {"properties", properties.entries()}});
  metadata["properties"].erase("format-version");
  apply_update(metadata, {{"action", "add-schema"}, {"schema", schema_of(fields)}});
  apply_update(metadata, {{"action", "add-spec"}, {"spec", json_of(spec)}});
  return metadata;
}

bool meets(const json& metadata, const json& requirements) {
  return std::ranges::all_of(requirements, [&](const json& requirement) {
    const std::string type = requirement.at("type");
    if (type == "assert-create" || metadata.is_null()) return type == "assert-create" && metadata.is_null();
    if (type == "assert-table-uuid") return metadata.at("table-uuid") == requirement.at("uuid");
    if (type == "assert-current-schema-id")
      return metadata.at("current-schema-id") == requirement.at("current-schema-id");
    if (type == "assert-last-assigned-field-id")
      return metadata.at("last-column-id") == requirement.at("last-assigned-field-id");
    // Java writes -1 for none.
    const json& current = member(metadata, "current-snapshot-id");
    return (current == -1 ? json() : current) == requirement.at("snapshot-id");
  });
}

json updated(json metadata, const json& updates, const std::string& file) {
  if (metadata.is_null()) {
    metadata = empty_metadata();
  } else {
    json& log = metadata["metadata-log"];
    log.push_back({{"timestamp-ms", metadata.at("last-updated-ms")}, {"metadata-file", file}});
    const int64_t kept = std::max<int64_t>(properties_in(member(metadata, "properties"))
                                               .integer("write.metadata.previous-versions-max")
                                               .value_or(kUsualVersionsKept),
                                           1);
    if (std::ssize(log) > kept) log.erase(log.begin(), log.end() - kept);
  }
  for (const json& update : updates) apply_update(metadata, update);
  return metadata;
}

}  // namespace ladle::iceberg
