#pragma once

#include <span>
#include <vector>

#include "catalog/iceberg/table.h"
#include "connector/iceberg/sink.h"
#include "types/convert.h"

/// Which of a table's fields each imported column goes to.
namespace ladle::iceberg {

struct Layout {
  /// The columns of each data file: one for each of the `imported` columns in their order, then those left NULL.
  std::vector<Field> fields;
  size_t imported = 0;
  /// Those that the table does not have yet, has in narrower types, or is to lose.
  std::vector<Field> changed;
  /// The table's nested columns, which the files leave out.
  std::vector<Field> omitted;

  /// Whether rows that were written for `other` are right for this one too.
  bool takes_files_of(const Layout& other) const;
};

Schema columns_of(std::span<const Field> fields);

/// For a new table. These two throw a usage Error for what no table can have.
std::vector<Field> fields_for(const Schema& offered);
PartitionSpec spec_for(std::span<const Field> fields, std::span<const Partitioning> partitioning);

/// Throws a usage Error if the table cannot take those columns, or if what `request` does would lose a value.
Layout lay_out(const Table& table, const Schema& offered, const WriteRequest& request);

/// Converts to the field's type, and reports each value that the field cannot hold.
Converter field_converter(const Column& from, const Field& field, const Zone& zone);
/// Also reports each NULL that `convert` gives, as `misfit`.
Converter refusing_nulls(Converter convert, const Misfit& misfit);

}  // namespace ladle::iceberg
