#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "catalog/iceberg/files.h"

/// The lists of a snapshot's files. Those of format version 1 are read too, since an upgraded table keeps them.
namespace ladle::iceberg {

enum class Content : uint8_t { kData, kPositionDeletes, kEqualityDeletes };
enum class Status : uint8_t { kExisting, kAdded, kDeleted };

/// By field id. Any may be missing.
struct Metrics {
  std::map<int, int64_t> sizes;
  std::map<int, int64_t> values;
  std::map<int, int64_t> nulls;
  std::map<int, int64_t> nans;
  std::map<int, std::string> lower;
  std::map<int, std::string> upper;
};

struct DataFile {
  Content content = Content::kData;
  std::string uri;
  std::string format = "PARQUET";
  int spec = 0;
  std::vector<Value> partition;
  int64_t rows = 0;
  int64_t bytes = 0;
  Metrics metrics;
  std::vector<int64_t> split_offsets;
  std::vector<int> equality_ids;
  std::optional<int> sort_order;
  /// The only data file that a file of position deletes is about, if it says so.
  std::optional<std::string> referenced;
};

struct Entry {
  Status status = Status::kAdded;
  int64_t snapshot = 0;
  /// Set in every entry that was read. A new one inherits them from its commit.
  std::optional<int64_t> sequence;
  std::optional<int64_t> file_sequence;
  DataFile file;
};

struct PartitionSummary {
  bool has_null = false;
  std::optional<bool> has_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

struct Manifest {
  std::string uri;
  int64_t bytes = 0;
  int spec = 0;
  bool holds_deletes = false;
  int64_t snapshot = 0;
  /// Unset in a new manifest, until `write_manifest_list` gives it those of the commit.
  std::optional<int64_t> sequence;
  std::optional<int64_t> least_sequence;
  /// By Status.
  std::array<int64_t, 3> files{};
  std::array<int64_t, 3> rows{};
  std::optional<std::vector<PartitionSummary>> partitions;

  int64_t files_with(Status status) const { return files.at(std::to_underlying(status)); }
  int64_t live_files() const { return files_with(Status::kExisting) + files_with(Status::kAdded); }
};

/// Those of the table's current snapshot that have a live file.
std::vector<Manifest> current_manifests(const Table& table, const Warehouse& warehouse);
/// All of any snapshot's, as they are listed.
std::vector<Manifest> listed_manifests(const Snapshot& snapshot, const Warehouse& warehouse);
/// The URIs of the files that a manifest records as removed.
std::vector<std::string> removed_files(const Warehouse& warehouse, const Manifest& manifest);
/// Hands on the entries that are not kDeleted.
void read_live_entries(const Table& table, const Warehouse& warehouse, const Manifest& manifest,
                       const std::function<void(Entry)>& handler);

/// Writes entries to as many manifests as their specs, contents and sizes need. For one thread.
class ManifestWriter {
 public:
  /// For the snapshot `snapshot`, whose schema has the `changed` fields. `table` and `files` must outlive it.
  ManifestWriter(const Table& table, std::span<const Field> changed, int64_t snapshot, NewFiles& files);
  ManifestWriter(const ManifestWriter&) = delete;
  ManifestWriter& operator=(const ManifestWriter&) = delete;
  ~ManifestWriter();

  void add(const Entry& entry);
  std::vector<Manifest> finish();

 private:
  class Open;

  const Table& table_;
  std::vector<Field> changed_;
  int64_t snapshot_;
  NewFiles& files_;
  std::map<std::pair<int, bool>, std::unique_ptr<Open>> open_;
  std::vector<Manifest> closed_;
};

/// For the snapshot that follows the table's current one. Returns its URI.
std::string write_manifest_list(const Table& table, int64_t snapshot, std::span<const Manifest> manifests,
                                NewFiles& files);

}  // namespace ladle::iceberg
