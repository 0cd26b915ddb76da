#include "sync/state.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace ladle::sync {
namespace {

using nlohmann::json;

constexpr auto kKindNames = std::to_array<std::pair<Kind, std::string_view>>({
    {Kind::kBoolean, "boolean"},
    {Kind::kInt32, "int32"},
    {Kind::kInt64, "int64"},
    {Kind::kUInt64, "uint64"},
    {Kind::kFloat, "float"},
    {Kind::kDouble, "double"},
    {Kind::kDecimal, "decimal"},
    {Kind::kNumberText, "number"},
    {Kind::kDate, "date"},
    {Kind::kTime, "time"},
    {Kind::kTimestamp, "timestamp"},
    {Kind::kInstant, "instant"},
    {Kind::kEpochMillis, "millis"},
    {Kind::kString, "string"},
    {Kind::kBinary, "binary"},
});
using KindName = decltype(kKindNames)::value_type;

json json_of(const KeptColumn& kept) {
  const Column& column = kept.column;
  return {column.name,   std::ranges::find(kKindNames, column.kind, &KindName::first)->second,
          column.jdbc,   column.precision,
          column.scale,  column.is_lob,
          kept.declared, kept.is_not_null,
          kept.is_gone};
}

KeptColumn column_in(const json& fields) {
  const auto* kind = std::ranges::find(kKindNames, fields.at(1).get<std::string>(), &KindName::second);
  if (kind == kKindNames.end())
    fail(ErrorKind::kData, "The sync's saved state is damaged: {} is no type.", fields.at(1).dump());
  return {.column = {.name = fields.at(0),
                     .kind = kind->first,
                     .jdbc = fields.at(2),
                     .precision = fields.at(3),
                     .scale = fields.at(4),
                     .is_lob = fields.at(5)},
          .declared = fields.at(6),
          .is_not_null = fields.at(7),
          .is_gone = fields.at(8)};
}

const std::string& kept_name(const KeptColumn& kept) { return kept.column.name; }

std::string type_in_words(const KeptColumn& kept) {
  return kept.declared.empty() ? type_name(kept.column) : kept.declared;
}

void compare(const KeptColumn& old, const KeptColumn& now, SchemaChange& change) {
  const std::string& name = now.column.name;
  const bool is_same = same_values(old.column, now.column);
  if (!is_same && !is_widening(old.column, now.column)) {
    change.upkeep.retyped.push_back(name);
    change.needs_copy = true;
  } else if (!is_same || old.declared != now.declared || (old.is_not_null && !now.is_not_null)) {
    change.upkeep.widened.push_back(name);
  }
  if (!is_same || old.declared != now.declared)
    change.phrases.push_back(fmt::format("changed '{}' from {} to {}", name, type_in_words(old), type_in_words(now)));
  if (old.is_gone) change.phrases.push_back(fmt::format("has '{}' again", name));
}

}  // namespace

std::string to_text(const TableState& state) {
  const auto list = [](const std::vector<KeptColumn>& columns) {
    return json::array_t(std::from_range, columns | std::views::transform(json_of));
  };
  return json{{"target", state.target},
              {"sources", state.sources},
              {"terms", state.terms},
              {"columns", list(state.columns)},
              {"promised", list(state.promised_columns)},
              {"replaceable", state.may_be_replaced},
              {"copied", state.copied},
              {"settings", state.settings}}
      .dump(-1, ' ', true, json::error_handler_t::replace);
}

TableState state_from_text(const std::string& text) try {
  const json object = json::parse(text);
  TableState state{.target = object.at("target"),
                   .sources = object.at("sources"),
                   .terms = object.at("terms"),
                   .may_be_replaced = object.at("replaceable"),
                   .copied = object.at("copied"),
                   .settings = object.at("settings")};
  for (const json& column : object.at("columns")) state.columns.push_back(column_in(column));
  for (const json& column : object.value("promised", json::array()))
    state.promised_columns.push_back(column_in(column));
  return state;
} catch (const json::exception& error) {
  fail(ErrorKind::kData, "The sync's saved state is damaged: {}.", error.what());
}

SchemaChange compare_columns(const std::vector<KeptColumn>& old, std::vector<KeptColumn> now, bool replaced) {
  if (old.empty()) return {.columns = std::move(now)};
  SchemaChange change;
  std::map<std::string_view, const KeptColumn*> unmatched;
  for (const KeptColumn& column : now) unmatched[column.column.name] = &column;
  for (KeptColumn column : old) {
    const std::string& name = column.column.name;
    if (const auto found = unmatched.extract(name)) {
      compare(column, *found.mapped(), change);
      change.columns.push_back(*found.mapped());
      continue;
    }
    if (!std::exchange(column.is_gone, true)) change.phrases.push_back(fmt::format("lost '{}'", name));
    if (replaced) {
      change.upkeep.dropped.push_back(name);
      continue;
    }
    if (std::exchange(column.is_not_null, false)) change.upkeep.widened.push_back(name);
    change.columns.push_back(column);
  }
  for (const KeptColumn& column : now) {
    if (!unmatched.contains(column.column.name)) continue;
    change.upkeep.added.push_back(column.column.name);
    change.phrases.push_back(fmt::format("gained '{}'", column.column.name));
    change.columns.push_back(column);
  }
  if (!replaced) return change;
  change.upkeep.is_reordered = !std::ranges::equal(change.columns, now, {}, kept_name, kept_name);
  change.columns = std::move(now);
  change.needs_copy = false;
  return change;
}

}  // namespace ladle::sync
