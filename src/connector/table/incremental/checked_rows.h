#pragma once

#include <optional>
#include <string>

#include "connector/table/selection.h"
#include "db/fence.h"

namespace ladle {

/// A condition that no row meets.
inline constexpr std::string_view kNoRows = "1 = 0";

/// A table or query with its check column. Conditions are SQL, and an empty one holds for every row.
class CheckedRows {
 public:
  /// Throws a usage Error if there is no such column. Comes before the connection's snapshot.
  CheckedRows(db::Connection& connection, const TableSpec& spec, const std::string& check_column, bool parallel);

  db::Connection& connection() const { return connection_; }
  const Selection& selection() const { return selection_; }
  /// With the rows that --where leaves out, which take their ids all the same.
  db::RowSet unfiltered() const { return {.from = selection_.rows.from}; }
  const Column& column() const { return column_.column; }
  /// As in db::ResultColumn.
  bool is_shown_locally() const { return column_.is_shown_locally; }
  /// The column as SQL.
  const std::string& sql() const { return sql_; }

  std::string is_null() const { return db::fill(connection_.dialect().is_null, sql_); }

  bool has_key() const { return !selection_.key.empty(); }
  /// The primary key as SQL, if it is one column of integers.
  std::optional<std::string> integer_key() const;
  /// The column is the whole primary key.
  bool is_key() const;
  /// Reading an unchanged row again gives the same values, and two reads in one snapshot give the same rows.
  bool is_repeatable() const { return repeatable_; }

  /// The greatest `value` among the rows that meet `condition`.
  std::optional<std::string> greatest(const std::string& value, const std::string& condition) const;
  /// Stops counting at `limit`.
  int64_t count(const std::string& condition, int64_t limit) const;
  db::FenceRequest fence_request(const std::string& range) const;

  /// In the snapshot. Throws a usage Error if --boundary-query leaves out some of these rows, and else drops that
  /// query.
  void check_boundaries(const std::string& condition);
  Selection narrowed(const std::string& condition) const;

 private:
  void find_in_table(const db::Table& table, const std::string& shown, const std::string& name);
  void find_in_query(const db::QueryShape& shape, const std::string& name);
  bool take_column(const std::string& sql);

  db::Connection& connection_;
  Selection selection_;
  db::ResultColumn column_;
  std::string sql_;
  std::vector<std::string> tables_;
  bool repeatable_ = false;
};

/// `a` OR `b`, where an empty one stands for no rows.
std::string either(const std::string& a, const std::string& b);

}  // namespace ladle
