#include "db/loading.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace ladle::db {

std::vector<size_t> Load::updated_columns() const {
  std::vector<size_t> others;
  for (size_t i = 0; i < target.columns.size(); ++i) {
    if (!std::ranges::contains(key, i)) others.push_back(i);
  }
  return others.empty() ? key : others;
}

bool Load::has_unique_key() const {
  const auto in_key = [this](const std::string& name) {
    return std::ranges::any_of(key, [&](size_t column) { return target.columns[column].column.name == name; });
  };
  return std::ranges::any_of(target.unique_keys, [&](const auto& parts) { return std::ranges::all_of(parts, in_key); });
}

bool Load::key_is_unique() const {
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const size_t column : key) names.push_back(target.columns[column].column.name);
  return std::ranges::any_of(target.unique_keys,
                             [&](const auto& parts) { return std::ranges::is_permutation(parts, names); });
}

std::vector<std::string> names_of(const Target& target) {
  std::vector<std::string> names;
  names.reserve(target.columns.size());
  for (const TargetColumn& column : target.columns) names.push_back(column.column.name);
  return names;
}

bool holds_all_of(const TargetColumn& column, const TargetColumn& model) {
  if (equal_ignoring_case(column.sql_type, model.sql_type)) return true;
  // Only strings are sent alike whatever their length, and none is cut without an error.
  return column.column.kind == Kind::kString && model.column.kind == Kind::kString && column.padded == model.padded &&
         column.column.jdbc == model.column.jdbc && column.most_characters >= model.most_characters;
}

void check_all_taken(int64_t taken, size_t sent) {
  if (std::cmp_not_equal(taken, sent)) fail(ErrorKind::kData, "The database took {} of {} rows.", taken, sent);
}

LoadCounts count_inserted(const Load& load, int64_t taken, int64_t sent) {
  if (taken < sent && !load.may_skip) {
    fail(ErrorKind::kData,
         "The database took {} of {} rows; a trigger or rule may have dropped the rest. To count them and go on, use "
         "--allow-loss skipped-rows.",
         taken, sent);
  }
  if (taken > sent) check_all_taken(taken, sent);
  return {.inserted = taken, .skipped = sent - taken};
}

}  // namespace ladle::db
