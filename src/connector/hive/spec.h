#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "catalog/hive/access.h"
#include "catalog/hive/hiveql.h"
#include "format/options.h"
#include "types/column.h"

namespace ladle {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

enum class HiveCreation : uint8_t { kNever, kIfMissing, kNew, kReplace };

/// A Hive table at either end of a job.
struct HiveSpec {
  hive::Access access;
  /// The site's settings, by which the table's location is reached.
  Properties properties;
  hive::Name name;
  /// Columns go by name and partitions may be dynamic, as with Sqoop's --hcatalog-table.
  bool hcatalog = false;
  /// Keys and their values.
  NamedValues partition;

  HiveCreation creation = HiveCreation::kNever;
  bool overwrite = false;
  /// These four are for a new table. The location is a URI, and may be empty.
  bool external = false;
  std::string location;
  std::string stanza;
  /// Columns and their types.
  NamedValues types;
  /// The types are meant for many tables, so one may name a column that this source lacks.
  bool types_may_miss = false;
};

/// The table that an import of `offered` makes. docs/hive.md gives the types.
hive::Table new_hive_table(const HiveSpec& spec, const Schema& offered, const FormatOptions& format,
                           const hive::Habits& habits = {});

/// The columns that the source has gained at its end since `existing` was made. Empty unless all of the table's come
/// first, under their own names, and Hive will show NULL for the new ones in the rows that it has.
std::vector<hive::Field> gained_columns(const HiveSpec& spec, const hive::Table& existing, const Schema& offered,
                                        const FormatOptions& format);

/// Those of the table's columns that `names` has and that the source now has in a wider type, in that type.
std::vector<hive::Field> widened_columns(const HiveSpec& spec, const hive::Table& existing, const Schema& offered,
                                         const FormatOptions& format, std::span<const std::string> names);

/// The table over the files of an import without Hive that has the same `format`.
hive::Table hive_table_for_plain_text(const HiveSpec& spec, const Schema& offered, const FormatOptions& format);

/// For each partition key of the table, the spec's value as Hive would write it. Throws a usage Error if the table has
/// no such key, or the key can have no such value.
hive::PartitionSpec static_partition(const NamedValues& given, const hive::Table& table);

/// Throws a usage Error for a type that does not hold a single value.
hive::Type hive_type_of(const hive::Table& table, const hive::Field& field);

}  // namespace ladle
