#pragma once

#include <optional>
#include <stop_token>

#include "connector/hive/files.h"
#include "engine/staging/staged_directory.h"

/// The three ways to put an import's files into a Hive table.
namespace ladle {

/// The rows on their way in.
struct HiveDelivery {
  /// As it is at the commit, with the storage of the partition if that exists and is the only one.
  const hive::Table& table;
  const HiveLayout& layout;
  const HiveFiles& files;
  /// Holds the files and nothing else.
  Location folder;
  bool overwrite = false;
};

/// Has Hive move the files by LOAD DATA, which takes those of the table's own format from some folders.
bool can_load_into_hive(const HiveDelivery& delivery);
void load_into_hive(hive::SqlCatalog& catalog, const HiveDelivery& delivery);

/// Has Hive copy the rows from a table over the folder. With a `key`, they replace the rows that have theirs.
void insert_into_hive(hive::SqlCatalog& catalog, const HiveDelivery& delivery, std::span<const std::string> key);

/// Adds the partitions, and then moves the files into `target`: the folder of the table or of its one partition.
/// `staged` is for appending to it. Returns where they went.
std::vector<std::string> publish_to_hive(hive::Metastore& metastore, const HiveDelivery& delivery,
                                         const Location& target, StagedDirectory& staged, const std::string& basename,
                                         const IssueToken& issue);

}  // namespace ladle
