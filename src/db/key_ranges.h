#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "db/connection.h"

namespace ladle::db {

/// The rows to be read: `select` FROM `from` WHERE `filter`. The filter may be empty.
struct RowSet {
  std::string select;
  std::string from;
  std::string filter;

  /// The statement for the rows that also meet `condition`, which may be empty.
  std::string where(const std::string& condition) const;
  RowSet selecting(const std::string& list) const {
    return {.select = "SELECT " + list, .from = from, .filter = filter};
  }
};

/// `a` AND `b`, either of which may be empty.
std::string both(const std::string& a, const std::string& b);

/// Counts them, exactly.
double count_rows(Connection& connection, const RowSet& rows);

struct KeyPart {
  std::string sql;
  Column column;
};

struct SplitKey {
  /// All orderable. Only a key of one part may be nullable.
  std::vector<KeyPart> parts;
  bool nullable = true;
  /// The table is stored in this order, or indexed by it, and no two rows share it.
  bool primary = false;
  /// As in Table.
  std::optional<int64_t> pages;
  /// The widest range of an integer key, or in seconds of a date; 0 for any.
  int64_t widest = 0;
};

/// The pages at which a table of so many is cut into ranges, in order.
std::vector<int64_t> page_cuts(int64_t pages, int readers);

/// Conditions that every row meets exactly one of, whatever the estimates behind them: the first and the last range are
/// open, and the first takes NULL. There are at most `readers` unless each is cheap to find, and none if one range will
/// do. `expected` is for `rows`.
std::vector<std::string> plan_ranges(Connection& connection, const RowSet& rows, std::optional<Estimate> expected,
                                     const SplitKey& key, int readers);

}  // namespace ladle::db
