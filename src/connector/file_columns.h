#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/file_system.h"
#include "types/array.h"

/// Where in a file, or in its path, each column of a table is found.
namespace ladle {

/// For each wanted name, its place among `given`. Names match as they are, else in any case, else as Sqoop renames
/// columns, else by their letters and digits alone. None is used twice, and none that has a rival.
std::vector<std::optional<size_t>> match_names(std::span<const std::string> wanted, std::span<const std::string> given);

/// Hive once called the columns of its ORC files _col0, _col1 and so on, and went by their order.
inline bool has_no_names(const Schema& file) { return !file.empty() && file.front().name == "_col0"; }

/// A folder named KEY=VALUE, as Hive names partitions.
struct Partition {
  std::string key;
  /// Nothing for NULL.
  std::optional<std::string> value;
  /// It lies within the directory that the user named, rather than being part of that name.
  bool is_inner = false;
};

/// The KEY=VALUE folders above `file`, outermost first. A key that repeats has its innermost value.
std::vector<Partition> partitions_of(const Location& file, const Location& dataset);

/// One column's source: a field of each record, or else a folder.
struct ColumnSource {
  std::optional<size_t> field;
  std::optional<Partition> folder;

  bool is_missing() const { return !field && !folder; }
};

/// For each wanted column, the folder that could supply it.
std::vector<ColumnSource> sources_in_folders(const Schema& wanted, std::span<const Partition> partitions);

/// Gives the fields, in order, to every column or else to those without a folder. Returns their count.
size_t assign_by_position(std::span<ColumnSource> sources, bool to_every_column);

/// Gives each column the field of its name, if there is one. Returns their count.
size_t assign_by_name(std::span<ColumnSource> sources, const Schema& wanted, std::span<const std::string> fields);

/// A column of strings that has `value` in every row.
Array repeated(const std::optional<std::string>& value, int64_t rows);

/// The columns that `names` stand for. Throws a usage Error for one that is unknown, repeated or of large objects.
std::vector<size_t> find_key(const Schema& schema, std::span<const std::string> names);

}  // namespace ladle
