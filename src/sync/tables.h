#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "db/foreign_keys.h"
#include "sync/file.h"

/// From a file's entries to the tables that its servers have now.
namespace ladle::sync {

enum class Mode : uint8_t { kReplace, kAppend, kMerge, kLog };
std::string_view name_of(Mode mode);

struct Shard {
  size_t server = 0;
  /// Empty for the server's own.
  std::string schema;
  std::string table;
  /// As a shard column has it. Positions are kept under it.
  std::string label;
  Settings settings;
  /// The SQL that would let the login read it, if that can be told.
  std::string grant;

  /// As an entry names it.
  std::string qualified() const { return schema.empty() ? table : schema + "." + table; }
};

/// One target, and the tables whose rows it gets.
struct Table {
  std::string name;
  Mode mode = Mode::kReplace;
  std::vector<Shard> shards;
  /// That of the last entry which matches it.
  int line = 0;

  bool has_check_column() const { return mode == Mode::kAppend || mode == Mode::kMerge; }
  const Settings& settings() const { return shards.front().settings; }
};

struct Choice {
  /// Sorted by name.
  std::vector<Table> tables;
  /// The source's among the tables that are copied whole, under the names of their targets.
  std::vector<db::ForeignKey> foreign_keys;
};

/// With * ? and [a-z].
bool matches(const std::string& glob, const std::string& name);

/// Throws a usage Error for an entry or a mask that matches nothing, unless the entry matches one of the `former`
/// tables, which are named as Shard::qualified does. Foreign keys are looked up only if they are `wanted`.
Choice choose_tables(const File& file, std::span<const std::string> former, bool keys_are_wanted,
                     const std::stop_token& stop);

}  // namespace ladle::sync
