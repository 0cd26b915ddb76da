#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ladle {

enum class FileFormat : uint8_t { kText, kParquet, kAvro, kOrc, kSequence, kCsv, kJson };

/// Lines of text that name their columns, but declare no types.
constexpr bool is_self_describing_text(FileFormat format) {
  return format == FileFormat::kCsv || format == FileFormat::kJson;
}
constexpr bool is_any_text(FileFormat format) { return format == FileFormat::kText || is_self_describing_text(format); }

enum class Codec : uint8_t { kNone, kGzip, kDeflate, kBzip2, kSnappy, kLz4, kZstd, kLzo, kLzop };

/// Hadoop's LzoCodec and LzopCodec. They are for text and SequenceFiles.
constexpr bool is_lzo(Codec codec) { return codec == Codec::kLzo || codec == Codec::kLzop; }

/// The value of --types, or kHive for a Hive table's files: logical types in the layouts that every Hive reads, and
/// text whose values are already escaped. kSqoop2 is for text and SequenceFiles whose rows are lines of Sqoop 2's CSV.
enum class TypeSystem : uint8_t { kLogical, kSqoop, kHive, kSqoop2 };

/// Each delimiter is one character in UTF-8; `enclose` and `escape` are empty when there is none. So may `field` be,
/// for rows of one column that are not enclosed.
struct TextOptions {
  std::string field = ",";
  std::string record = "\n";
  std::string enclose;
  std::string escape;
  bool enclose_all = false;
  /// The user chose some of the above, and gets Sqoop's rules to the letter rather than quotes where they are needed.
  bool own_delimiters = false;
  /// In a Hive table, an escaped n or r is a line break. Hive 1 takes it for the letter.
  bool escapes_line_breaks = true;
  /// The value of --input-quotes, or empty.
  std::string quotes;

  /// Off for rows in which no value is NULL. No text then stands for NULL, so none has to be told apart from it.
  bool has_nulls = true;
  /// Unset, NULL is written as `null`.
  std::optional<std::string> null_string;
  std::optional<std::string> null_non_string;
  /// What each line break and 0x01 in a string becomes.
  std::optional<std::string> hive_replacement;
};

/// For rows that are the lines of some other text. They are written as they are, unless the user chose delimiters.
inline TextOptions for_whole_lines(TextOptions text) {
  if (!text.own_delimiters) text.field.clear();
  text.own_delimiters = true;
  text.has_nulls = false;
  return text;
}

/// What Sqoop's properties and options say about its Avro schema, which its Parquet files follow too.
struct SqoopRecordOptions {
  /// Empty for a query.
  std::string table;
  /// The record class, with its package: from --class-name, or else named after the table or QueryResult.
  std::string class_name = "QueryResult";
  /// Decimals are stored as such, not as strings.
  bool real_decimals = false;
  /// For real decimals that declare no precision; 0 leaves them strings.
  int default_precision = 0;
  int default_scale = 0;
};

struct FormatOptions {
  FileFormat format = FileFormat::kText;
  Codec codec = Codec::kNone;
  /// From 1 to 9, for deflate and gzip. Unset, they favour speed.
  std::optional<int> deflate_level;
  TypeSystem types = TypeSystem::kLogical;
  /// How instants are shown in text, and where Sqoop's and Hive's types turn calendar fields into instants.
  std::string zone = "UTC";
  /// Files in Sqoop's types say so. It is off where `zone` need not be that of their rows.
  bool states_zone = true;
  /// For a Hive before version 3. Days before 1582 have been counted by the Julian calendar, and ORC is to be as that
  /// Hive wrote it.
  bool for_old_hive = false;
  /// Hive 1.1 fails on Parquet's statistics that have no bounds.
  bool has_statistics = true;
  TextOptions text;
  SqoopRecordOptions record;
};

}  // namespace ladle
