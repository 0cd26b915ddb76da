#include "capture/mark.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ladle::capture {
namespace {

using nlohmann::json;
using Part = db::Layout::Part;

// No shard's label has a tab.
constexpr const char* kMarkKey = "\tlog";

}  // namespace

Position to_position(const Mark& mark) {
  json shards = json::object();
  for (const auto& [label, shard] : mark.shards) {
    json columns = json::array();
    for (const Part& part : shard.layout.columns) columns.push_back({part.name, part.type, part.declaration});
    shards[label] = {{"at", shard.position},
                     {"columns", columns},
                     {"identity", shard.layout.identity},
                     {"files", shard.layout.files}};
  }
  const json whole{{"shards", shards},
                   {"doubt", mark.doubt},
                   {"settings", mark.settings},
                   {"rows", mark.rows},
                   {"sequence", mark.sequence}};
  return {.shards = {{kMarkKey, whole.dump(-1, ' ', true, json::error_handler_t::replace)}}};
}

std::optional<Mark> mark_in(const Position& position) try {
  const auto text = position.shards.find(kMarkKey);
  if (text == position.shards.end()) return std::nullopt;
  const json whole = json::parse(text->second);
  Mark mark{.doubt = whole.at("doubt"),
            .settings = whole.at("settings"),
            .rows = whole.at("rows"),
            .sequence = whole.at("sequence")};
  for (const auto& [label, saved] : whole.at("shards").items()) {
    Mark::Shard& shard = mark.shards[label] = {
        .position = saved.at("at"), .layout = {.identity = saved.at("identity"), .files = saved.at("files")}};
    for (const json& part : saved.at("columns"))
      shard.layout.columns.push_back({.name = part.at(0), .type = part.at(1), .declaration = part.at(2)});
  }
  return mark;
} catch (const json::exception& error) {
  fail(ErrorKind::kData, "The sync's saved position is damaged: {}.", error.what());
}

Drift drift_between(const db::Layout& old, const db::Layout& now) {
  const auto is_same = [](const Part& a, const Part& b) { return a.name == b.name && a.type == b.type; };
  const auto kept = std::span(now.columns).first(std::min(old.columns.size(), now.columns.size()));
  const auto added = std::span(now.columns).subspan(kept.size());
  if (old.identity != now.identity)
    return {.doubt = "it was replaced, or its partitions, cascades or publication have changed"};
  if (!std::ranges::equal(old.columns, kept, is_same)) return {.doubt = "its columns have changed"};
  const bool has_new_files = old.files != now.files;
  if (has_new_files && !std::ranges::equal(old.columns, kept, {}, &Part::declaration, &Part::declaration))
    return {.doubt = "its values may have been rewritten"};
  if (added.empty()) return {};
  const bool start_null = !has_new_files && std::ranges::all_of(added, &Part::starts_null);
  return {.doubt = start_null ? "" : "it has gained a column with values for its old rows", .has_grown = true};
}

}  // namespace ladle::capture
