#include "catalog/iceberg/snapshot.h"

#include <nlohmann/json.hpp>
#include <random>

#include "catalog/iceberg/metadata.h"
#include "core/clock.h"
#include "core/version.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

// Iceberg's own default for commit.manifest.min-count-to-merge.
constexpr int64_t kManifestsToJoin = 100;
constexpr int64_t kSmallManifestBytes = int64_t{1} << 20;

/// The manifests that stay from the table's current snapshot, rewritten where they lose a file. Each commit adds one
/// and readers open them all, so the small ones are joined once there are many.
std::vector<Manifest> carried_manifests(const Table& table, int64_t id, const Change& change, NewFiles& files,
                                        Tally& removed) {
  const std::vector<Manifest> old = current_manifests(table, files.warehouse());
  const auto is_small = [&](const Manifest& manifest) {
    return manifest.bytes < kSmallManifestBytes && manifest.spec == table.default_spec && !manifest.holds_deletes;
  };
  const bool joins = table.properties.flag("commit.manifest-merge.enabled", true) &&
                     std::ranges::count_if(old, is_small) >=
                         table.properties.integer("commit.manifest.min-count-to-merge").value_or(kManifestsToJoin);

  std::vector<Manifest> carried;
  ManifestWriter writer(table, change.changed_fields, id, files);
  for (const Manifest& manifest : old) {
    if (!change.removes_all && !change.affected_manifests.contains(manifest.uri) && !(joins && is_small(manifest))) {
      carried.push_back(manifest);
      continue;
    }
    read_live_entries(table, files.warehouse(), manifest, [&](Entry entry) {
      // Whoever expires the snapshot learns from these entries which files to delete.
      const bool goes = change.removes_all || change.removed_files.contains(entry.file.uri);
      entry.status = goes ? Status::kDeleted : Status::kExisting;
      if (goes) {
        entry.snapshot = id;
        removed.add(entry.file);
      }
      writer.add(entry);
    });
  }
  carried.insert_range(carried.begin(), writer.finish());
  return carried;
}

json summary_of(const Table& table, const Change& change, const Tally& removed) {
  const Tally& added = change.added;
  json summary(change.summary.entries());
  const auto count = [&](const char* what, const char* verb, int64_t more, int64_t fewer) {
    if (more > 0) summary[fmt::format("added-{}", what)] = std::to_string(more);
    if (fewer > 0) summary[fmt::format("{}-{}", verb, what)] = std::to_string(fewer);
    const std::string total = fmt::format("total-{}", what);
    if (change.removes_all || table.current() == nullptr) {
      summary[total] = std::to_string(more);
    } else if (const auto before = parse_integer<int64_t>(table.current()->summary.get(total).value_or(""))) {
      summary[total] = fmt::to_string(Int128{*before} + more - fewer);
    }
  };
  const int64_t removed_deletes = removed.position_deletes.files + removed.equality_deletes.files;
  count("data-files", "deleted", added.data.files, removed.data.files);
  count("records", "deleted", added.data.rows, removed.data.rows);
  count("files-size", "removed", added.bytes, removed.bytes);
  count("delete-files", "removed", added.position_deletes.files, removed_deletes);
  count("position-deletes", "removed", added.position_deletes.rows, removed.position_deletes.rows);
  count("equality-deletes", "removed", 0, removed.equality_deletes.rows);
  const bool only_appends = removed.data.files == 0 && removed_deletes == 0 && added.position_deletes.files == 0;
  summary["operation"] = only_appends ? "append" : "overwrite";
  summary["engine-name"] = "ladle";
  summary["engine-version"] = version();
  return summary;
}

json update(const char* action, const char* name, json value) { return {{"action", action}, {name, std::move(value)}}; }

json requirement(const char* type, const char* name, json value) { return {{"type", type}, {name, std::move(value)}}; }

// A catalog keeps nothing of a staged table, so its first commit states it all. -1 is whatever was just added.
json creating_updates(const Table& table) {
  return json::array({
      update("assign-uuid", "uuid", table.uuid),
      update("upgrade-format-version", "format-version", 2),
      update("add-schema", "schema", schema_of(table, {})),
      update("set-current-schema", "schema-id", -1),
      update("add-spec", "spec", json_of(table.spec(table.default_spec))),
      update("set-default-spec", "spec-id", -1),
      update("add-sort-order", "sort-order", {{"order-id", 0}, {"fields", json::array()}}),
      update("set-default-sort-order", "sort-order-id", -1),
      update("set-location", "location", table.location),
      update("set-properties", "updates", table.properties.entries()),
  });
}

json requirements_of(const Table& table) {
  if (table.is_staged) return json::array({json::object({{"type", "assert-create"}})});
  json same_snapshot = requirement("assert-ref-snapshot-id", "snapshot-id", table.main ? json(*table.main) : json());
  same_snapshot["ref"] = "main";
  return json::array({
      requirement("assert-table-uuid", "uuid", table.uuid),
      same_snapshot,
      requirement("assert-current-schema-id", "current-schema-id", table.schema_id),
      requirement("assert-last-assigned-field-id", "last-assigned-field-id", table.last_column_id),
  });
}

// The branch keeps its rules for retention.
json moving_main(const Table& table, int64_t id) {
  json moved = member(member(*table.document, "refs"), "main");
  if (!moved.is_object()) moved = json::object();
  moved.update({{"action", "set-snapshot-ref"}, {"ref-name", "main"}, {"type", "branch"}, {"snapshot-id", id}});
  return moved;
}

}  // namespace

void Tally::add(const DataFile& file) {
  const Count one{.files = 1, .rows = file.rows};
  switch (file.content) {
    case Content::kData: data += one; break;
    case Content::kPositionDeletes: position_deletes += one; break;
    case Content::kEqualityDeletes: equality_deletes += one; break;
  }
  bytes += file.bytes;
}

void Tally::operator+=(const Tally& other) {
  data += other.data;
  position_deletes += other.position_deletes;
  equality_deletes += other.equality_deletes;
  bytes += other.bytes;
}

int64_t new_snapshot_id() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(1, INT64_MAX)(random);
}

std::string prepare_snapshot(const Table& table, int64_t id, const Change& change, NewFiles& files) {
  Tally removed;
  std::vector<Manifest> manifests = change.manifests;
  manifests.append_range(carried_manifests(table, id, change, files, removed));

  const json schema = schema_of(table, change.changed_fields);
  json snapshot{{"snapshot-id", id},
                {"sequence-number", table.last_sequence_number + 1},
                // A catalog refuses a snapshot from before its parent, which another machine's clock may have dated.
                {"timestamp-ms", std::max(now_millis(), table.last_updated)},
                {"manifest-list", write_manifest_list(table, id, manifests, files)},
                {"summary", summary_of(table, change, removed)},
                {"schema-id", schema.at("schema-id")}};
  if (table.main) snapshot["parent-snapshot-id"] = *table.main;

  json updates = table.is_staged ? creating_updates(table) : json::array();
  if (!change.changed_fields.empty()) {
    updates.push_back(update("add-schema", "schema", schema));
    updates.back()["last-column-id"] =
        std::max(table.last_column_id, std::ranges::max(change.changed_fields, {}, &Field::id).id);
    updates.push_back(update("set-current-schema", "schema-id", -1));
  }
  if (!change.properties.entries().empty())
    updates.push_back(update("set-properties", "updates", change.properties.entries()));
  updates.push_back(update("add-snapshot", "snapshot", std::move(snapshot)));
  updates.push_back(moving_main(table, id));
  // Some catalogs take only one in an update.
  for (const int64_t old : change.expired)
    updates.push_back(update("remove-snapshots", "snapshot-ids", json::array({old})));
  const json request{{"identifier", {{"namespace", table.name.levels}, {"name", table.name.table}}},
                     {"requirements", requirements_of(table)},
                     {"updates", std::move(updates)}};
  return request.dump();
}

bool meets_requirements(const Table& base, const std::optional<Table>& latest) {
  const json requirements = requirements_of(base);
  return latest ? meets(*latest->document, requirements) : meets(json(), requirements);
}

}  // namespace ladle::iceberg
