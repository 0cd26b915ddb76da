#include "connector/table/replacement.h"

namespace ladle {

Replacement::Replacement(db::Connection& connection, std::string sql_name, bool are_seen_to)
    : connection_(connection), sql_name_(std::move(sql_name)) {
  const db::Dialect& dialect = connection.dialect();
  if (dialect.list_foreign_keys.empty()) {
    fail(ErrorKind::kUsage,
         "Ladle cannot tell what deleting the rows of {0} would do to other tables in this kind of database. In place "
         "of --replace, use --before-sql 'DELETE FROM {0}'.",
         sql_name_);
  }
  if (are_seen_to) return;
  const bool can_ignore = !dialect.ignore_references.empty();
  if (can_ignore) {
    if (db::text_at(connection.query(std::string(dialect.checks_references)).at(0), 0) != "1") return;
    connection.query(std::string(dialect.ignore_references));
  }
  for (db::ForeignKey& key : db::list_foreign_keys(connection)) {
    const bool is_parent = key.parent.is(sql_name_, dialect);
    if (can_ignore && (is_parent || key.table.is(sql_name_, dialect))) unchecked_.push_back({.key = key});
    if (!can_ignore && is_parent) dropped_.push_back(std::move(key));
  }
}

int64_t Replacement::count_orphans(const db::ForeignKey& key) const {
  return std::stoll(db::text_at(connection_.query(db::count_orphans_sql(connection_.dialect(), key)).at(0), 0));
}

void Replacement::clear(db::Loading& loading) {
  const db::Dialect& dialect = connection_.dialect();
  // Of two runs at once, the second would not delete the rows of the first.
  if (!dialect.lock_out_writers.empty()) connection_.query(db::fill(dialect.lock_out_writers, sql_name_));
  for (Reference& reference : unchecked_) {
    if (!reference.key.table.is(sql_name_, dialect)) reference.orphans_before = count_orphans(reference.key);
  }
  // All rows go at once, so a table's references to itself hold, and need no owner to drop them.
  std::erase_if(dropped_, [&](const db::ForeignKey& key) {
    const std::string owns =
        fmt::format("SELECT 1 FROM pg_class WHERE oid = {}::regclass AND pg_has_role(relowner, 'USAGE')",
                    connection_.literal(sql_name_, {}));
    return key.table.is(sql_name_, dialect) && connection_.query(owns).empty();
  });
  for (const db::ForeignKey& key : dropped_) {
    try {
      connection_.query(db::drop_key_sql(dialect, key));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
      fail(
          ErrorKind::kUsage,
          "{} {} refers to {}, so only its owner can replace those rows. To update them instead, use --update-key with "
          "--update-mode allowinsert.",
          error.what(), key.table.sql(dialect), sql_name_);
    }
  }
  loading.change("DELETE FROM " + sql_name_);
}

void Replacement::check() {
  const db::Dialect& dialect = connection_.dialect();
  for (const db::ForeignKey& key : dropped_) connection_.query(db::add_key_sql(dialect, key));
  for (const auto& [key, before] : unchecked_) {
    if (const int64_t orphans = count_orphans(key); orphans > before) {
      fail(ErrorKind::kData,
           "With the new rows, {} of the rows in '{}' would refer to none in '{}' by their foreign key.",
           with_commas(orphans - before), key.table.name, key.parent.name);
    }
  }
}

}  // namespace ladle
