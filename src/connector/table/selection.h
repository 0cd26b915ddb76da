#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/connection.h"
#include "db/key_ranges.h"

namespace ladle {

/// What the user asked to read: a table with its options, or else a query.
struct TableSpec {
  std::string schema;
  std::string table;
  /// Empty for all.
  std::vector<std::string> columns;
  std::string where;
  std::string query;
  /// As in ReadRequest.
  std::map<std::string, std::vector<std::string>> sought;

  std::string split_by;
  std::string boundary_query;
  int64_t split_limit = 0;
  bool one_reader_without_key = false;
  /// With no snapshot to share, views and tables that none covers are divided too.
  bool independent_readers = false;
  /// Names are matched in any case, as Sqoop's generic connector, which did not quote them, had the server do.
  bool names_ignore_case = false;
  /// Decode the table's pages here, where the database and the table allow it.
  bool direct = false;
  /// Each range must have the same rows at another moment, but for those that have changed.
  bool lasting_ranges = false;
  /// Columns whose values may appear in no statement or message, in lower case.
  std::vector<std::string> masked;
};

/// A TableSpec that has been checked against the database's catalog.
struct Selection {
  /// The `width` columns asked for, then those of the primary key that are not among them.
  std::vector<db::ResultColumn> columns;
  size_t width = 0;
  /// As in Plan.
  std::vector<size_t> key;

  db::RowSet rows;
  /// One of these two is set.
  std::optional<db::Table> table;
  std::optional<db::QueryShape> query;
  db::Scope scope;

  /// How to cut it into ranges or, if it cannot be cut, why.
  std::optional<db::SplitKey> split_key;
  std::string obstacle;
  /// The user's query for the least and greatest value of `bounded`; both are empty if there is none.
  std::string boundary_query;
  std::string bounded;
  /// These three are as in TableSpec, and never for a query.
  bool direct = false;
  bool lasting_ranges = false;
  std::vector<std::string> masked;

  /// The statement for all of the rows.
  std::string sql() const { return query ? scope.query : rows.where(""); }
  /// Null unless it is among `columns`.
  const db::ResultColumn* find_column(const std::string& name) const;
  /// What `expression` gives on the rows.
  db::ResultColumn describe(db::Connection& connection, const std::string& expression) const;
  /// How many of `offered` connections could have something to read.
  int useful_readers(int offered) const;
};

/// Throws a usage Error, with the nearest name, if a table or column does not exist. It looks for a way to split only
/// if `parallel`.
Selection select_rows(db::Connection& connection, const TableSpec& spec, bool parallel);

/// Runs the user's query for the bounds. The condition takes the rows within them, and those whose key is NULL.
std::string boundary_condition(db::Connection& connection, const Selection& selection);

std::optional<db::Estimate> estimate_rows(db::Connection& connection, const Selection& selection);

}  // namespace ladle
