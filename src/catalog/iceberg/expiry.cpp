#include "catalog/iceberg/expiry.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "catalog/iceberg/manifest.h"
#include "core/clock.h"

namespace ladle::iceberg {
namespace {

// Iceberg's own default for history.expire.max-snapshot-age-ms.
constexpr std::chrono::milliseconds kUsualAge = std::chrono::days(5);
// Every commit writes the list of snapshots, so that is kept short. A query may still be reading a recent one.
constexpr int64_t kManySnapshots = 100;
constexpr std::chrono::milliseconds kLongestQuery = std::chrono::hours(1);

// From the newest back. Empty unless all snapshots are the main branch's, since others could need any file.
std::vector<const nlohmann::json*> ancestry_of(const Table& table) {
  if (member(*table.document, "refs").size() > 1 || !table.main) return {};
  std::map<int64_t, const nlohmann::json*> unvisited;
  for (const nlohmann::json& snapshot : table.document->at("snapshots"))
    unvisited[snapshot.at("snapshot-id")] = &snapshot;
  std::vector<const nlohmann::json*> line;
  for (auto next = unvisited.extract(*table.main); next;) {
    line.push_back(next.mapped());
    const nlohmann::json& parent = member(*line.back(), "parent-snapshot-id");
    next = unvisited.extract(parent.is_number() ? parent.get<int64_t>() : -1);
  }
  if (!unvisited.empty()) line.clear();
  return line;
}

}  // namespace

Expiry::Expiry(const Table& table) {
  if (!table.properties.flag("gc.enabled", true)) return;
  const auto rule = [&](const char* name) {
    const nlohmann::json& of_branch = member(member(member(*table.document, "refs"), "main"), name);
    return of_branch.is_number() ? of_branch.get<int64_t>()
                                 : table.properties.integer(fmt::format("history.expire.{}", name));
  };
  const std::optional<int64_t> given_age = rule("max-snapshot-age-ms");
  const std::vector<const nlohmann::json*> line = ancestry_of(table);
  const auto goes = [&](int64_t newer) {
    const int64_t age = now_millis() - line[newer]->at("timestamp-ms").get<int64_t>();
    return age > given_age.value_or((newer < kManySnapshots ? kUsualAge : kLongestQuery).count());
  };
  int64_t kept = std::max<int64_t>(rule("min-snapshots-to-keep").value_or(1), 1);
  while (kept < std::ssize(line) && !goes(kept)) ++kept;
  if (kept >= std::ssize(line)) return;
  for (int64_t i = std::ssize(line) - 1; i >= kept - 1; --i)
    line_.push_back(*table.find_snapshot(line[i]->at("snapshot-id")));
}

std::vector<int64_t> Expiry::snapshots() const {
  std::vector<int64_t> ids;
  for (size_t i = 0; i + 1 < line_.size(); ++i) ids.push_back(line_[i].id);
  return ids;
}

// What a snapshot had and the next lacks is needed by no later one.
void Expiry::remove_files(const Warehouse& warehouse) const {
  const auto remove = [&](const std::string& uri) { warehouse.remove(uri); };
  for (size_t i = 0; i + 1 < line_.size(); ++i) {
    std::set<std::string> dropped;
    for (const Manifest& manifest : listed_manifests(line_[i], warehouse)) dropped.insert(manifest.uri);
    // Another writer may remove a file and add it again.
    const bool is_ours = line_[i + 1].summary.get("engine-name") == "ladle";
    const bool is_compaction = line_[i + 1].summary.get("operation") == "replace";
    for (const Manifest& manifest : listed_manifests(line_[i + 1], warehouse)) {
      if (dropped.erase(manifest.uri) == 0 && manifest.files_with(Status::kDeleted) != 0 && (is_ours || is_compaction))
        std::ranges::for_each(removed_files(warehouse, manifest), remove);
    }
    std::ranges::for_each(dropped, remove);
    remove(line_[i].manifest_list);
  }
}

}  // namespace ladle::iceberg
