#include "connector/table/definition.h"

#include <algorithm>
#include <set>

#include "core/log.h"
#include "db/drivers/names.h"

namespace ladle {
namespace {

bool is_among(const std::string& name, std::span<const std::string> names) {
  return std::ranges::any_of(names, [&](const std::string& other) { return equal_ignoring_case(name, other); });
}

// The server would cut or round the old values.
bool is_narrower(const db::TargetColumn& now, const db::TargetColumn& old) {
  return now.most_characters < old.most_characters || now.most_bytes < old.most_bytes || now.greatest < old.greatest ||
         now.least > old.least || now.fraction_digits < old.fraction_digits ||
         (now.column.kind == Kind::kNumberText && now.column.precision > 0 &&
          (old.column.precision == 0 || now.column.scale < old.column.scale));
}

// All that the type of another kind of database can tell.
bool is_larger_number(const Column& now, const db::TargetColumn& old) {
  if (now.kind == Kind::kInt64) return old.column.is_integer() && old.greatest < INT64_MAX;
  const Column& held = old.column;
  return is_widening(held.kind == Kind::kNumberText && held.precision > 0 ? held.as(Kind::kDecimal) : held, now);
}

}  // namespace

Definition::Definition(const db::Dialect& dialect, db::Loading& loading, std::string_view driver,
                       const TargetSpec& spec, const WriteRequest& request, bool is_new)
    : dialect_(dialect), loading_(loading), request_(request) {
  const SourceFacts& source = request.source;
  const bool is_same_kind = !driver.empty() && driver == source.driver;
  const bool is_wanted = request.upkeep ? is_new || request.upkeep->has_changes() : is_new && is_same_kind;
  if (!is_wanted || source.driver.empty()) return;
  source_ = source.declarations();
  for (const db::TargetColumn& column : source_.columns) {
    const auto mapping = std::ranges::find(spec.mappings, column.column.name, &JavaMapping::column);
    const bool becomes_bytes = mapping != spec.mappings.end() && mapping->kind == Kind::kBinary;
    if (is_same_kind && !becomes_bytes && !column.sql_type.empty() && loading.has_type(column))
      own_types_[column.column.name] = column.sql_type + column.collation;
  }
}

const db::TargetColumn* Definition::declared(const std::string& name) const { return find_column(source_, name); }

std::string Definition::type_of(const Column& column, int in_key_of) const {
  const auto own = own_types_.find(column.name);
  return own != own_types_.end() ? own->second : loading_.type_for(column, in_key_of);
}

// A value that may be lost becomes NULL, unless it is text.
bool Definition::is_not_null(const Column& column) const {
  const db::TargetColumn* source = declared(column.name);
  return request_.upkeep && !request_.upkeep->is_history && source != nullptr && source->is_not_null &&
         (request_.allowed_losses.none() || column.kind == Kind::kString);
}

// MySQL has no index for all of a long text.
bool Definition::can_index(const Column& column) const {
  const std::string type = lower(type_of(column, 0));
  return !dialect_.mysql_syntax || (!type.contains("text") && !type.contains("blob"));
}

// Rows that the source has deleted stay in any table but a mirror, so only there does what is unique stay so.
std::vector<std::string> Definition::constraints(const Schema& offered, const std::vector<std::string>& key) const {
  std::vector<std::string> parts;
  if (!request_.upkeep) return parts;
  const auto has_column = [&](const std::string& name) { return std::ranges::contains(offered, name, &Column::name); };
  const auto is_indexed = [&](const std::string& name) {
    return has_column(name) && can_index(*std::ranges::find(offered, name, &Column::name));
  };
  std::set<std::set<std::string>> known{{std::from_range, key}};
  for (const std::vector<std::string>& unique : source_.unique_keys) {
    if (request_.upkeep->is_mirror && std::ranges::all_of(unique, is_indexed) &&
        known.emplace(std::from_range, unique).second)
      parts.push_back(fmt::format("UNIQUE ({})", dialect_.quoted_list(unique)));
  }
  for (const db::ForeignKey& reference : request_.upkeep->references) {
    if (!dialect_.alters_definitions && std::ranges::all_of(reference.columns, has_column))
      parts.push_back(reference.definition);
  }
  return parts;
}

Definition::Creation Definition::create(const TargetSpec& spec, const Schema& offered, bool key_can_wait,
                                        const std::string& passing_name) const {
  const std::vector<std::string> names = names_of(offered);
  std::vector<std::string> key = spec.update_key.empty() ? request_.source.primary_key : spec.update_key;
  const auto is_offered = [&](const std::string& name) { return std::ranges::contains(names, name); };
  if (spec.update_key.empty() && !std::ranges::all_of(key, is_offered)) key.clear();
  if (request_.upkeep && request_.upkeep->is_history) key.clear();
  for (std::string& part : key) part = names[require_column_index(dialect_, names, part, true, spec.table, "the key")];

  // A column that refers to a key needs that key's type.
  std::map<std::string, int> key_widths;
  for (const db::ForeignKey& reference :
       request_.upkeep ? request_.upkeep->references : std::vector<db::ForeignKey>()) {
    for (const std::string& name : reference.columns) key_widths[name] = static_cast<int>(reference.columns.size());
  }
  for (const std::string& name : key) key_widths[name] = static_cast<int>(key.size());

  const bool key_waits = key_can_wait && dialect_.builds_keys_faster && !key.empty();
  std::vector<std::string> parts;
  for (const Column& column : offered) {
    // This spares the key a scan. But PostgreSQL 18 would name the constraint after the passing name.
    const bool not_null =
        is_not_null(column) || (key_waits && passing_name.empty() && std::ranges::contains(key, column.name));
    parts.push_back(fmt::format("{} {}{}", dialect_.quote(column.name), type_of(column, key_widths[column.name]),
                                not_null ? " NOT NULL" : ""));
    if (const std::string kept = dialect_.shortened(column.name); kept != column.name)
      log::note(fmt::format("The name '{}' is too long for the database, which cuts it to '{}'.", column.name, kept));
  }
  const std::string table = db::TableName{.schema = spec.schema, .name = spec.table}.sql(dialect_);
  const std::string primary_key = fmt::format("PRIMARY KEY ({})", dialect_.quoted_list(key));
  if (!key.empty() && !key_waits) parts.push_back(primary_key);
  parts.append_range(constraints(offered, key));
  const db::TableName at_first{.schema = spec.schema, .name = passing_name.empty() ? spec.table : passing_name};
  return {.create = fmt::format("CREATE TABLE {} ({})", at_first.sql(dialect_), join(parts, ", ")),
          .add_key = key_waits ? fmt::format("ALTER TABLE {} ADD {}", table, primary_key) : ""};
}

std::vector<std::string> Definition::widen(const db::Target& table, const db::TargetColumn& old,
                                           const Column& column) const {
  const bool in_key =
      std::ranges::any_of(table.unique_keys, [&](const auto& key) { return is_among(column.name, key); });
  const bool gains_nulls =
      old.is_not_null && !is_not_null(column) && !is_among(column.name, request_.source.primary_key);
  const bool is_wider =
      own_types_.contains(column.name) ? !is_narrower(*declared(column.name), old) : is_larger_number(column, old);
  const std::string type = is_wider ? type_of(column, in_key ? 1 : 0) : old.sql_type + old.collation;
  const bool changes_type = dialect_.alters_definitions && !equal_ignoring_case(type, old.sql_type + old.collation);
  const std::string name = dialect_.quote(old.column.name);
  std::vector<std::string> clauses;
  if (dialect_.mysql_syntax && (changes_type || gains_nulls))
    return {fmt::format("MODIFY {} {} {}NULL", name, type, old.is_not_null && !gains_nulls ? "NOT " : "")};
  if (changes_type) clauses.push_back(fmt::format("ALTER COLUMN {0} TYPE {1} USING {0}::{1}", name, type));
  if (gains_nulls) clauses.push_back(fmt::format("ALTER COLUMN {} DROP NOT NULL", name));
  return clauses;
}

Definition::Alterations Definition::alter(const db::Target& table, const Schema& offered) const {
  if (!request_.upkeep) return {};
  const Upkeep& upkeep = *request_.upkeep;
  Alterations alterations{.needs_new_table = !upkeep.retyped.empty()};
  const auto add = [&](std::vector<std::string>& to, const std::string& clause) {
    to.push_back(fmt::format("ALTER TABLE {} {}", table.sql_name, clause));
  };
  for (const Column& column : offered) {
    const db::TargetColumn* old = find_column(table, dialect_.shortened(column.name), true);
    if (old == nullptr && upkeep.gains_columns)
      add(alterations.gains,
          fmt::format("ADD {} {}{}", dialect_.quote(column.name), type_of(column, 0), dialect_.nullable));
    if (old == nullptr || !std::ranges::contains(upkeep.widened, column.name)) continue;
    for (const std::string& clause : widen(table, *old, column)) add(alterations.gains, clause);
  }
  for (const std::string& name : upkeep.dropped) {
    const db::TargetColumn* old = find_column(table, dialect_.shortened(name), true);
    if (old == nullptr) continue;
    // SQLite drops no column that a constraint names, and one that was renamed only in its case has just been kept.
    const auto names_it = [&](const std::vector<std::string>& columns) { return is_among(name, columns); };
    alterations.needs_new_table = alterations.needs_new_table || std::ranges::any_of(table.unique_keys, names_it) ||
                                  std::ranges::any_of(upkeep.references, names_it, &db::ForeignKey::columns) ||
                                  names_it(names_of(offered));
    const std::string quoted = dialect_.quote(old->column.name);
    if (!dialect_.has_transactional_ddl && old->is_not_null)
      add(alterations.gains, fmt::format("MODIFY {} {}{} NULL", quoted, old->sql_type, old->collation));
    add(alterations.drops, "DROP COLUMN " + quoted);
  }
  return alterations;
}

}  // namespace ladle
