#include "connector/table/replacement.h"

namespace ladle {

Replacement::Replacement(db::Connection& connection, std::string sql_name, bool keys_are_lifted)
    : connection_(connection), sql_name_(std::move(sql_name)) {
  const db::Dialect& dialect = connection.dialect();
  if (dialect.list_foreign_keys.empty()) {
    fail(ErrorKind::kUsage,
         "Ladle cannot tell what deleting the rows of {0} would do to other tables in this kind of database. In place "
         "of --replace, use --before-sql 'DELETE FROM {0}'.",
         sql_name_);
  }
  keys_matter_ = db::checks_references(connection);
  if (keys_are_lifted || !keys_matter_) return;
  const bool can_ignore = !dialect.ignore_references.empty();
  if (can_ignore) connection.query(std::string(dialect.ignore_references));
  for (db::ForeignKey& key : db::list_foreign_keys(connection)) {
    const bool is_parent = key.parent.is(sql_name_, dialect);
    const bool is_child = key.table.is(sql_name_, dialect);
    if (can_ignore && (is_parent || is_child)) unchecked_.push_back({.key = key});
    if (can_ignore || !is_parent) continue;
    if (db::owns_table(connection, key.table)) {
      dropped_.push_back(std::move(key));
    } else if (!is_child) {  // All rows go at once, so those that refer to each other may.
      refuse_to_replace(key);
    }
  }
}

void refuse_to_replace(const db::ForeignKey& key) {
  fail(ErrorKind::kUsage,
       "'{}' refers to '{}', so only its owner can replace those rows. To update them instead, use --update-key, or in "
       "a sync the mode merge.",
       key.table.name, key.parent.name);
}

void Replacement::check_hidden_keys(const db::Target& target) {
  may_have_hidden_keys_ = keys_matter_ && connection_.check_hidden_keys(target);
}

void Replacement::clear(db::Loading& loading) {
  const db::Dialect& dialect = connection_.dialect();
  // Of two runs at once, the second would not delete the rows of the first.
  if (!dialect.lock_out_writers.empty()) connection_.query(db::fill(dialect.lock_out_writers, sql_name_));
  for (Reference& reference : unchecked_) {
    if (!reference.key.table.is(sql_name_, dialect))
      reference.orphans_before = db::count_orphans(connection_, reference.key);
  }
  for (const db::ForeignKey& key : dropped_) connection_.query(db::drop_key_sql(dialect, key));
  // A sync leaves the checks on for a table that it sees no key to.
  const bool pauses_checks = may_have_hidden_keys_ && db::checks_references(connection_);
  if (pauses_checks) connection_.query(std::string(dialect.ignore_references));
  loading.change("DELETE FROM " + sql_name_);
  if (pauses_checks) connection_.query(std::string(dialect.heed_references));
}

void Replacement::check() {
  const db::Dialect& dialect = connection_.dialect();
  for (const db::ForeignKey& key : dropped_) connection_.query(db::add_key_sql(dialect, key));
  for (const auto& [key, before] : unchecked_) {
    if (const int64_t orphans = db::count_orphans(connection_, key); orphans > before) {
      fail(ErrorKind::kData,
           "With the new rows, {} of the rows in '{}' would refer to none in '{}' by their foreign key.",
           with_commas(orphans - before), key.table.name, key.parent.name);
    }
  }
}

}  // namespace ladle
