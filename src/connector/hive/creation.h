#pragma once

#include <optional>
#include <stop_token>

#include "catalog/hive/link.h"
#include "connector/hive/spec.h"

/// Making the table that an import is to fill.
namespace ladle {

/// Throws a usage Error if the options forbid the table that exists, or the lack of one.
void check_creation(const HiveSpec& spec, const std::optional<hive::Table>& existing);

/// Changes a new table, or the link's way, so that the site will accept the table and we can fill it.
void follow_site_rules(hive::Link& link, hive::Table& table);

/// Creates the table unless `hive.creation` lets one that exists do. Returns whether it did.
bool create_hive_table(const HiveSpec& hive, hive::Table table, const std::stop_token& stop);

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

}  // namespace ladle
