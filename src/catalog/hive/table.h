#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/hive/habits.h"
#include "core/properties.h"
#include "format/options.h"
#include "storage/partition_path.h"
#include "types/column.h"

/// A Hive table's definition, whichever service it came from.
namespace ladle::hive {

/// In lower case, as Hive keeps it.
struct Name {
  std::string database;
  std::string table;

  std::string shown() const { return database + "." + table; }
};

struct Field {
  std::string name;
  /// As Hive writes it, such as "decimal(10,2)".
  std::string type;

  bool operator==(const Field&) const = default;
};

std::vector<std::string> names_of(std::span<const Field> fields);

/// Where and how the rows of a table or partition are kept.
struct Storage {
  /// A URI. For a table that is yet to be made, empty if Hive is to choose.
  std::string location;
  std::string serde;
  std::string input_format;
  std::string output_format;
  Properties parameters;
  bool bucketed = false;
  /// Its columns, which for a partition are those that the table had when it was added. 0 if not known.
  size_t width = 0;
};

struct Table {
  Name name;
  std::vector<Field> columns;
  std::vector<Field> partition_keys;
  Storage storage;
  Properties parameters;
  bool external = false;
  bool is_view = false;
  /// For a table that is yet to be made: the user's clauses, if only Hive can tell what storage they mean.
  std::string stanza;
  /// Of the Hive that it is in.
  Habits habits;

  /// A SerDe sees the table's parameters too, and they win.
  std::optional<std::string> setting(std::string_view key) const {
    return parameters.get(key).or_else([&] { return storage.parameters.get(key); });
  }
};

/// One of the types that hold a single value.
struct Type {
  /// As Field::type.
  std::string name;
  /// Has the kind, precision and scale.
  Column column;
  /// The greatest tinyint or smallint, or the most characters of a char or varchar. Else 0.
  int limit = 0;
};

/// Takes any spelling that Hive does. Nothing for an array, map, struct or any other text.
std::optional<Type> parse_type(std::string_view text);

/// The classes of kText, kParquet, kOrc or kAvro.
Storage storage_of(FileFormat format);

/// The input format of a text table that takes only files whose names end in .lzo.
inline constexpr std::string_view kLzoInput = "com.hadoop.mapred.DeprecatedLzoTextInputFormat";

inline constexpr std::string_view kLastTakesRest = "serialization.last.column.takes.rest";

/// Whether dropping the table deletes its files.
inline bool owns_files(const Table& table) { return !table.external || table.parameters.flag("external.table.purge"); }

/// Why only Hive itself can read and write the table's files, as in "is transactional". Empty if we can too.
std::string why_opaque(const Table& table);
/// For a table that is not opaque.
FileFormat format_of(const Table& table);
/// The delimiters of a text table, each one byte, with its text for NULL as `null_string`.
TextOptions text_options_of(const Table& table);
/// Whether Hive takes the timestamps in files of that format for instants, and shows them in its own zone.
bool shifts_timestamps(const Habits& habits, FileFormat format);
/// Declares the field delimiter, escape and `null_string` of `text`.
void declare_text(const TextOptions& text, Storage& storage);
/// Whether the files of one could stand in the other.
bool same_files(const Table& a, const Table& b);

/// The folder below a table's, such as "year=2024/city=a%2Fb", which is also the partition's name.
std::string partition_name(std::span<const Field> keys, std::span<const std::string> values);
std::vector<std::string> partition_values(std::string_view name);

}  // namespace ladle::hive
