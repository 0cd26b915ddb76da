#pragma once

#include <optional>
#include <stop_token>

#include "connector/hive/files.h"
#include "engine/staging/staged_directory.h"

/// The steps that put an import's files into a Hive table.
namespace ladle {

/// Creates a table, and undoes that when destroyed unless told to keep it.
class NewHiveTable {
 public:
  /// A table that it `replaces` stays under another name until `keep`.
  NewHiveTable(hive::Catalog& catalog, const hive::Table& table, bool replaces);
  NewHiveTable(const NewHiveTable&) = delete;
  NewHiveTable& operator=(const NewHiveTable&) = delete;
  ~NewHiveTable() { undo(); }

  /// What Hive made of it.
  const hive::Table& made() const { return made_; }
  void keep();

 private:
  void undo() noexcept;

  hive::Catalog& catalog_;
  hive::Table made_;
  bool is_ours_ = false;
  bool has_own_location_;
  std::optional<hive::Name> aside_;
};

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

/// Has Hive copy the rows from a table over the folder. With a `key`, they replace the rows that have theirs.
void insert_into_hive(hive::SqlCatalog& catalog, const HiveDelivery& delivery, std::span<const std::string> key);

/// Adds the partitions, and then moves the files into `target`: the folder of the table or of its one partition.
/// `staged` is for appending to it. Returns where they went.
std::vector<std::string> publish_to_hive(hive::Metastore& metastore, const HiveDelivery& delivery,
                                         const Location& target, StagedDirectory& staged, const std::string& basename,
                                         const IssueToken& issue);

}  // namespace ladle
