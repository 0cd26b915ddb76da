#pragma once

#include <vector>

#include "db/mysql/binlog_values.h"

namespace ladle::db::mysql {

/// A foreign key whose actions change a table with no row in the log: one of its own, or of a table that it refers to.
struct Cascade {
  TableName parent;
  bool on_delete = false;
  /// The places among the parent's columns of those whose change has an effect.
  std::vector<size_t> on_update;
};

/// What the catalog says of a table, beyond its LoggedTable.
struct DeclaredTable {
  /// With its database.
  TableName name;
  std::vector<DeclaredColumn> columns;
  /// Some indexes add columns at the end, which only the log has.
  bool has_hidden_columns = false;
  std::vector<Cascade> cascades;
};

/// The rows of one table in a binary log, by its table map.
class LoggedRows {
 public:
  /// `map` starts at the number of columns. Throws NeedsCopy for an unknown type.
  LoggedRows(EventBytes map, JsonStyle json_style);

  /// For each of the row images of an event, a bit for each column that it has.
  struct Images {
    std::string_view before;
    std::string_view after;
  };
  Images take_images(Change change, EventBytes& event) const;

  /// Gives each of the `rows` to `take`. Throws NeedsCopy if they do not fit the table.
  void read(Change change, const Images& images, EventBytes rows, const DeclaredTable& table, const Followed& followed,
            const std::function<void(Values before, Values after)>& take);
  /// Whether any of those updates changes one of these columns.
  bool changes_any(const Images& images, EventBytes rows, std::span<const size_t> columns);

 private:
  void check(const DeclaredTable& table) const;
  void take_row(EventBytes& rows, std::string_view present, std::vector<Value>& values) const;
  void convert(const DeclaredTable& table, std::span<const size_t> columns, std::vector<Value>& values,
               ByteBuffer& to) const;

  std::vector<LoggedColumn> columns_;
  JsonStyle json_style_;
  std::vector<Value> before_;
  std::vector<Value> after_;
  ByteBuffer converted_before_;
  ByteBuffer converted_after_;
};

}  // namespace ladle::db::mysql
