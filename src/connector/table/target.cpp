#include "connector/table/target.h"

#include <algorithm>

#include "core/error.h"
#include "core/log.h"
#include "db/drivers/names.h"

namespace ladle {
namespace {

db::Target require_procedure(db::Loading& loading, const TargetSpec& spec) {
  const size_t dot = spec.procedure.find('.');
  auto target = dot == std::string::npos
                    ? loading.find_procedure(spec.schema, spec.procedure)
                    : loading.find_procedure(spec.procedure.substr(0, dot), spec.procedure.substr(dot + 1));
  if (!target) fail(ErrorKind::kUsage, "There is no procedure '{}'.", spec.procedure);
  return std::move(*target);
}

// The kind that a column is sent in.
Kind sent_kind(const db::TargetColumn& target, const Column& offered, const JavaMapping* mapping) {
  const Kind kind = target.column.kind;
  if (target.takes_any_text && offered.kind == Kind::kString) return Kind::kString;
  if (mapping != nullptr && mapping->kind == Kind::kBinary && offered.kind == Kind::kBinary && kind == Kind::kString)
    return Kind::kBinary;
  return kind;
}

void choose_key(const db::Dialect& dialect, const TargetSpec& spec, db::Load& load) {
  load.action = spec.upsert ? db::Action::kUpsert : db::Action::kUpdate;
  const std::vector<std::string> names = names_of(load.target);
  std::vector<std::string> key;
  for (const std::string& name : spec.update_key) {
    // Sqoop did not quote these, so they are typed in any case.
    load.key.push_back(
        require_column_index(dialect, names, name, true, spec.table, "--update-key, among the columns exported,"));
    key.push_back(names[load.key.back()]);
  }
  if (!spec.upsert || load.has_unique_key() || load.target.merges) return;
  if (!dialect.upserts_on_any_key) {
    fail(ErrorKind::kUsage,
         "An upsert needs a key that is unique, and table '{}' has no primary key or unique index on ({}).", spec.table,
         join(key, ", "));
  }
  log::warning(fmt::format("MySQL matches an upsert on the unique keys of '{}', and ({}) is not one.", spec.table,
                           join(key, ", ")));
}

}  // namespace

std::optional<db::Target> find_target(db::Connection& connection, db::Loading& loading, const TargetSpec& spec) {
  if (spec.create_table && !find_table(connection, spec.schema, spec.table, spec.names_ignore_case))
    return std::nullopt;
  const db::Table table =
      spec.procedure.empty() ? require_table(connection, spec.schema, spec.table, spec.names_ignore_case) : db::Table();
  db::Target target = spec.procedure.empty() ? loading.describe_table(table) : require_procedure(loading, spec);
  std::erase_if(target.columns, [&](const db::TargetColumn& column) {
    return spec.columns.empty() && std::ranges::contains(table.left_out, column.column.name);
  });
  if (target.columns.empty())
    fail(ErrorKind::kUsage, "'{}{}' has no columns to take values.", spec.table, spec.procedure);
  if (spec.columns.empty() || !spec.procedure.empty()) return target;
  const std::vector<std::string> names = names_of(target);
  const std::vector<db::TargetColumn> all = std::exchange(target.columns, {});
  for (const std::string& name : spec.columns) {
    target.columns.push_back(
        all[require_column_index(connection.dialect(), names, name, true, spec.table, "--columns")]);
  }
  return target;
}

const db::TargetColumn* find_column(const db::Target& target, const std::string& name, bool ignore_case) {
  const auto found = std::ranges::find_if(target.columns, [&](const db::TargetColumn& each) {
    return ignore_case ? equal_ignoring_case(each.column.name, name) : each.column.name == name;
  });
  return found == target.columns.end() ? nullptr : &*found;
}

LoadPlan plan_load(const db::Dialect& dialect, const db::Target& target, const TargetSpec& spec,
                   const Schema& offered) {
  const bool call = !spec.procedure.empty();
  LoadPlan plan{
      .load = {.target = target, .action = call ? db::Action::kCall : db::Action::kInsert, .may_skip = spec.may_skip}};
  plan.load.target.columns.clear();
  const std::vector<std::string> names = names_of(target);
  std::vector<bool> taken(names.size());
  if (call && ladle::names_of(offered) != names)
    fail(ErrorKind::kUsage, "Procedure '{}' takes {}, in that order.", spec.procedure, join(names, ", "));
  for (const Column& column : offered) {
    const size_t index = require_column_index(dialect, names, column.name, true, spec.table, "the source");
    if (taken[index]) fail(ErrorKind::kUsage, "Column '{}' is given twice.", names[index]);
    taken[index] = true;
    LoadPlan::Step& step = plan.steps.emplace_back();
    if (target.columns[index].generated) continue;
    const auto mapping = std::ranges::find(spec.mappings, column.name, &JavaMapping::column);
    db::TargetColumn described = target.columns[index];
    // An instant stays one, even where calendar fields are taken in the session's zone.
    if (described.is_instant && column.kind == Kind::kInstant) described.column.kind = Kind::kInstant;
    if (described.keeps_bytes && column.kind == Kind::kBinary) {
      described.column.kind = Kind::kBinary;
      described.check = nullptr;
    }
    described.takes_any_text = mapping != spec.mappings.end() && mapping->kind == Kind::kString;
    step = {.target = described, .loaded = plan.load.target.columns.size()};
    described.column.kind = sent_kind(described, column, mapping == spec.mappings.end() ? nullptr : &*mapping);
    plan.load.target.columns.push_back(std::move(described));
  }
  if (plan.load.target.columns.empty())
    fail(ErrorKind::kUsage, "Every column that is given for '{}' is generated.", spec.table);
  if (!spec.update_key.empty()) choose_key(dialect, spec, plan.load);
  for (const std::string& name : spec.delete_key)
    plan.delete_key.push_back(
        require_column_index(dialect, ladle::names_of(offered), name, true, spec.table, "the key"));
  return plan;
}

}  // namespace ladle
