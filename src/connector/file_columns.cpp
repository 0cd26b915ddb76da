#include "connector/file_columns.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "core/strings.h"
#include "db/dialect.h"
#include "format/avro_schema.h"
#include "storage/partition_path.h"
#include "types/utf8.h"

namespace ladle {
namespace {

using Spelling = std::string (*)(std::string_view);

std::string letters_and_digits(std::string_view name) {
  std::string kept = lower(name);
  std::erase_if(kept, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return kept;
}

// Pairs the names that are still free, and that are alike under one spelling.
void match_as(Spelling spell_wanted, Spelling spell_given, std::span<const std::string> wanted,
              std::span<const std::string> given, std::vector<std::optional<size_t>>& places) {
  std::vector<bool> taken(given.size());
  std::map<std::string, std::pair<std::vector<size_t>, std::vector<size_t>>> alike;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (const auto place = places[i]) {
      taken[*place] = true;
    } else {
      alike[spell_wanted(wanted[i])].first.push_back(i);
    }
  }
  for (size_t i = 0; i < given.size() && !alike.empty(); ++i) {
    if (!taken[i]) alike[spell_given(given[i])].second.push_back(i);
  }
  for (const auto& [name, sides] : alike) {
    const auto& [in_wanted, in_given] = sides;
    if (in_wanted.size() != 1 || in_given.size() != 1) continue;
    // Two names that a spelling leaves nothing of are not alike for that.
    if (!name.empty() || wanted[in_wanted[0]] == given[in_given[0]]) places[in_wanted[0]] = in_given[0];
  }
}

}  // namespace

std::vector<std::optional<size_t>> match_names(std::span<const std::string> wanted,
                                               std::span<const std::string> given) {
  const Spelling as_it_is = [](std::string_view name) { return std::string(name); };
  const Spelling as_in_sqoop = [](std::string_view name) { return lower(sqoop_field_name(name)); };
  std::vector<std::optional<size_t>> places(wanted.size());
  match_as(as_it_is, as_it_is, wanted, given, places);
  match_as(sqoop_field_name, as_it_is, wanted, given, places);
  match_as(lower, lower, wanted, given, places);
  match_as(as_in_sqoop, lower, wanted, given, places);
  match_as(letters_and_digits, letters_and_digits, wanted, given, places);
  match_as(as_it_is, db::as_postgres_keeps, wanted, given, places);
  return places;
}

std::vector<Partition> partitions_of(const Location& file, const Location& dataset) {
  std::vector<Partition> partitions;
  std::string path = "/";
  for (const std::string& folder : split(parent_of(file.path).substr(1), '/')) {
    path = child_of(path, folder);
    const size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    Partition partition{.key = percent_decode(folder.substr(0, equals)),
                        .value = percent_decode(folder.substr(equals + 1)),
                        .is_inner = path.starts_with(child_of(dataset.path, ""))};
    if (!is_utf8(partition.key) || !is_utf8(*partition.value)) continue;
    if (partition.value == kNullPartition) partition.value.reset();
    std::erase_if(partitions, [&](const Partition& outer) { return outer.key == partition.key; });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

std::vector<ColumnSource> sources_in_folders(const Schema& wanted, std::span<const Partition> partitions) {
  std::vector<ColumnSource> sources(wanted.size());
  if (partitions.empty()) return sources;
  std::vector<std::string> keys;
  for (const Partition& partition : partitions) keys.push_back(partition.key);
  const auto places = match_names(names_of(wanted), keys);
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (const auto place = places[i]) sources[i].folder = partitions[*place];
  }
  return sources;
}

size_t assign_by_position(std::span<ColumnSource> sources, bool to_every_column) {
  size_t count = 0;
  for (ColumnSource& source : sources)
    source.field = to_every_column || !source.folder ? std::optional(count++) : std::nullopt;
  return count;
}

size_t assign_by_name(std::span<ColumnSource> sources, const Schema& wanted, std::span<const std::string> fields) {
  const auto places = match_names(names_of(wanted), fields);
  for (size_t i = 0; i < sources.size(); ++i) sources[i].field = places[i];
  return std::ranges::count_if(places, [](const auto& place) { return place.has_value(); });
}

Array repeated(const std::optional<std::string>& value, int64_t rows) {
  const Column column;
  ArrayBuilder builder(column, rows, value ? value->size() * rows : 0);
  for (int64_t row = 0; row < rows; ++row) {
    if (value) {
      builder.set_bytes(row, *value);
    } else {
      builder.set_null(row);
    }
  }
  return builder.finish();
}

std::vector<size_t> find_key(const Schema& schema, std::span<const std::string> names) {
  using Test = bool (*)(const std::string& column, const std::string& given);
  constexpr std::array<Test, 3> kTests = {
      [](const std::string& column, const std::string& given) { return column == given; },
      [](const std::string& column, const std::string& given) { return equal_ignoring_case(column, given); },
      [](const std::string& column, const std::string& given) {
        return sqoop_field_name(column) == given || column == sqoop_field_name(given);
      }};
  if (names.empty()) fail(ErrorKind::kUsage, "--merge-key names no column.");
  std::vector<size_t> key;
  for (const std::string& name : names) {
    const auto test = std::ranges::find_if(kTests, [&](Test each) {
      return std::ranges::count_if(schema, [&](const Column& column) { return each(column.name, name); }) == 1;
    });
    if (test == kTests.end()) {
      fail(ErrorKind::kUsage, "--merge-key names '{}', which is not one of the columns: {}.{}", name,
           join(names_of(schema), ", "), did_you_mean(name, names_of(schema)));
    }
    const auto column = std::ranges::find_if(schema, [&](const Column& each) { return (*test)(each.name, name); });
    const size_t index = column - schema.begin();
    if (column->is_lob) fail(ErrorKind::kUsage, "--merge-key cannot name '{}', a column of large objects.", name);
    if (std::ranges::contains(key, index)) fail(ErrorKind::kUsage, "--merge-key names '{}' twice.", name);
    key.push_back(index);
  }
  return key;
}

}  // namespace ladle
