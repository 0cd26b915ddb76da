#include "connector/hive/creation.h"

#include "core/error.h"
#include "core/log.h"

namespace ladle {

// A site's rules for managed tables are applied by whatever runs its statements, as they were for Sqoop. Where they
// would refuse the table, or nothing can fill a transactional one, it is made as Cloudera's metastore would make it.
void follow_site_rules(hive::Link& link, hive::Table& table) {
  if (table.external) return;
  const bool is_orc = table.storage.serde == hive::storage_of(FileFormat::kOrc).serde;
  const auto becomes_acid = [&] { return link.habits().creates_acid && is_orc; };
  if (link.habits().is_strict || link.habits().creates_insert_only || becomes_acid()) link.try_sql();
  if (!table.stanza.empty() || table.parameters.flag("transactional")) return;
  const bool fits = link.sql() != nullptr
                        ? !link.habits().is_strict || link.habits().creates_insert_only || becomes_acid()
                        : !link.habits().is_strict && !becomes_acid();
  if (fits) return;
  log::note(
      fmt::format("Managed tables are transactional in this Hive, so {} will be an external one that owns its files.",
                  table.name.shown()));
  table.external = true;
  table.parameters.set("external.table.purge", "true");
}

void check_creation(const HiveSpec& spec, const std::optional<hive::Table>& existing) {
  if (existing && spec.creation == HiveCreation::kNew) {
    fail(ErrorKind::kUsage, "The Hive table {} already exists, and --create-{}-table asks for a new one.",
         spec.name.shown(), spec.hcatalog ? "hcatalog" : "hive");
  }
  if (!existing && spec.creation == HiveCreation::kNever)
    fail(ErrorKind::kUsage, "Hive has no table {}. Use --create-hcatalog-table to make it.", spec.name.shown());
  if (existing && existing->is_view)
    fail(ErrorKind::kUsage, "{} is a view in Hive, and not a table.", spec.name.shown());
}

bool create_hive_table(const HiveSpec& hive, hive::Table table, const std::stop_token& stop) {
  hive::Link link(hive.access, hive.hcatalog, stop);
  const std::optional<hive::Table> existing = link.catalog().describe(hive.name);
  check_creation(hive, existing);
  if (existing) return false;
  follow_site_rules(link, table);
  link.catalog().create(table);
  return true;
}

NewHiveTable::NewHiveTable(hive::Catalog& catalog, const hive::Table& table, bool replaces)
    : catalog_(catalog),
      made_(table),
      has_own_location_(!table.storage.location.empty() || lower(table.stanza).contains("location")) {
  try {
    if (replaces) {
      const hive::Name aside{.database = table.name.database, .table = table.name.table + "_ladle_replaced"};
      catalog.rename(table.name, aside);
      aside_ = aside;
    }
    catalog.create(table);
    is_ours_ = true;
    const std::optional<hive::Table> made = catalog.describe(table.name);
    if (!made) fail(ErrorKind::kTransient, "The Hive table {} was dropped as soon as it was made.", table.name.shown());
    made_ = *made;
  } catch (...) {
    undo();
    throw;
  }
}

void NewHiveTable::keep() {
  is_ours_ = false;
  const std::optional<hive::Name> aside = std::exchange(aside_, std::nullopt);
  if (!aside) return;
  log::or_warn(fmt::format("The import is complete, but the old table is left as {}.", aside->shown()), [&] {
    const std::optional<hive::Table> old = catalog_.describe(*aside);
    const bool shares_folder = old && (made_.storage.location + "/").starts_with(old->storage.location + "/");
    catalog_.drop(*aside, shares_folder);
  });
}

void NewHiveTable::undo() noexcept {
  if (is_ours_) {
    log::or_warn(fmt::format("The new table {} is left in Hive.", made_.name.shown()), [&] {
      const std::optional<hive::Table> old = aside_ ? catalog_.describe(*aside_) : std::nullopt;
      catalog_.drop(made_.name, has_own_location_ || (old && old->storage.location == made_.storage.location));
    });
  }
  if (const auto aside = aside_)
    log::or_warn(fmt::format("The old table is left as {}.", aside->shown()),
                 [&] { catalog_.rename(*aside, made_.name); });
}

}  // namespace ladle
