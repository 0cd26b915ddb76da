#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "catalog/iceberg/manifest.h"

namespace ladle::iceberg {

/// Sums over files, for a snapshot's summary.
struct Tally {
  struct Count {
    int64_t files = 0;
    int64_t rows = 0;

    void operator+=(const Count& other) {
      files += other.files;
      rows += other.rows;
    }
  };

  Count data;
  Count position_deletes;
  Count equality_deletes;
  int64_t bytes = 0;

  void add(const DataFile& file);
  void operator+=(const Tally& other);
};

/// What one snapshot does to the one before it.
struct Change {
  /// As schema_of takes them.
  std::vector<Field> changed_fields;
  /// New manifests, and the URIs and sums of their files.
  std::vector<Manifest> manifests;
  std::vector<std::string> added_files;
  Tally added;
  /// Every old file goes, or else the files with these URIs, which are in these manifests.
  bool removes_all = false;
  std::set<std::string> removed_files;
  std::set<std::string> affected_manifests;
  /// More entries for the snapshot's summary, and for the table's properties.
  Properties summary;
  Properties properties;
  /// The old snapshots that go with the same commit.
  std::vector<int64_t> expired;
};

int64_t new_snapshot_id();

/// Writes what the snapshot `id` still needs to `files`, and returns the request that commits it on top of `table`.
std::string prepare_snapshot(const Table& table, int64_t id, const Change& change, NewFiles& files);

/// Whether a request that was prepared on `base` could still be applied to `latest`, which is unset if there is none.
bool meets_requirements(const Table& base, const std::optional<Table>& latest);

}  // namespace ladle::iceberg
