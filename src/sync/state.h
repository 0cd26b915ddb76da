#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connector/upkeep.h"
#include "types/column.h"

/// What a sync remembers of each target, besides its position.
namespace ladle::sync {

struct KeptColumn {
  Column column;
  /// The source's own type, and whether it takes NULL. Empty unless the target has declarations too.
  std::string declared;
  bool is_not_null = false;
  /// The source no longer has it, so new rows get NULL.
  bool is_gone = false;
};

struct TableState {
  /// As Destination::address.
  std::string target;
  /// As Shard::qualified.
  std::vector<std::string> sources;
  /// The settings under which its rows were written, by their keys. Rows that are added need the same.
  std::map<std::string, std::string> terms;
  /// In the target's order. Empty until it has been written.
  std::vector<KeptColumn> columns;
  /// Those that it has if the commit that was last promised took place.
  std::vector<KeptColumn> promised_columns;
  /// Its rows are ours, and a first copy may replace them.
  bool may_be_replaced = false;

  /// When it was last copied whole, in milliseconds since 1970, and a digest of all its settings then.
  int64_t copied = 0;
  uint64_t settings = 0;
};

/// JSON, which every later release must read. Damaged text throws a data Error.
std::string to_text(const TableState& state);
TableState state_from_text(const std::string& text);

struct SchemaChange {
  /// Those that the target is to have.
  std::vector<KeptColumn> columns;
  /// With only what has become of the columns.
  Upkeep upkeep;
  /// A phrase for each change, such as "gained 'note'". Empty if there is none.
  std::vector<std::string> phrases;
  /// Rows that are added could not stand beside the old ones.
  bool needs_copy = false;
};

/// If the target's rows are not `replaced`, its columns keep their places, and those that the source lacks stay.
SchemaChange compare_columns(const std::vector<KeptColumn>& old, std::vector<KeptColumn> now, bool replaced);

}  // namespace ladle::sync
