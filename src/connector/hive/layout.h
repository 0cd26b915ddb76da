#pragma once

#include <optional>
#include <vector>

#include "connector/hive/spec.h"
#include "types/convert.h"

namespace ladle {

/// How a source's columns become the files and partitions of a Hive table.
class HiveLayout {
 public:
  /// As in HiveSpec.
  struct Wanted {
    bool hcatalog = false;
    NamedValues partition;
  };

  /// `table` has the storage of the place that the rows go to. If `by_query`, the files are for a staging table, from
  /// which Hive is to copy the rows. Throws a usage Error that shows the difference if the columns do not match.
  HiveLayout(const Wanted& spec, hive::Table table, const Schema& offered, const FormatOptions& asked, bool by_query);

  /// What the user should be warned of.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// The table that the files make, which has no partition keys.
  const hive::Table& files() const { return files_; }
  const FormatOptions& format() const { return format_; }
  /// The columns that the format's writer takes.
  const Schema& written() const { return written_; }
  const std::vector<hive::Field>& partition_keys() const { return table_.partition_keys; }
  const hive::PartitionSpec& partition() const { return partition_; }
  /// The rows decide which partition's folder they go to.
  bool is_dynamic() const;

  /// What Sink::prepare returns.
  const Schema& stored() const { return stored_; }
  /// The two halves of Sink::converter: to values of the column's type in Hive, and from those to what is stored.
  Converter fitter(size_t column, const Column& from, const Zone& zone) const;
  Converter encoder(size_t column) const;
  const hive::Type& type_of(size_t column) const { return places_[column].type; }

  /// Where an offered column is among those of `files`, unless it only names a partition.
  std::optional<size_t> file_column_of(size_t column) const { return places_[column].field; }
  /// The `written` columns of a batch of `stored` ones.
  Batch arranged(const Batch& batch) const;
  /// The value of each partition key for one row of a batch of `stored` columns.
  void partition_of(const Batch& batch, int64_t row, std::vector<std::string>& values) const;

 private:
  struct Place {
    hive::Type type;
    std::optional<size_t> field;
    std::optional<size_t> key;
  };

  void match_columns(const Wanted& spec, const Schema& offered);
  void choose_format(const Wanted& spec, const FormatOptions& asked);
  Converter partition_converter(const Place& place) const;
  /// Under `by_query`: the format in which Hive will store the rows, if that can lose a value.
  std::optional<FormatOptions> final_format() const;

  hive::Table table_;
  bool by_query_;
  hive::PartitionSpec partition_;
  hive::Table files_;
  FormatOptions format_;
  std::optional<std::string> replacement_;
  std::vector<Place> places_;                   // For each offered column.
  std::vector<std::optional<size_t>> origins_;  // For each written column, the offered one.
  Schema stored_;
  Schema written_;
  std::vector<std::string> warnings_;
};

}  // namespace ladle
