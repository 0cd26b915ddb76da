#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "db/dialect.h"

namespace ladle::db {

inline constexpr std::string_view kConditions = "$CONDITIONS";
inline constexpr std::string_view kAlwaysTrue = "1 = 1";

/// What can be told about a user's query from its words alone. It errs towards finding an obstacle.
struct QueryShape {
  /// The text around each $CONDITIONS, without a closing semicolon or comment.
  std::vector<std::string> pieces;
  /// Why putting ranges in place of $CONDITIONS could change the result; empty if they cannot.
  std::string obstacle;

  /// Without an obstacle, the query is `select` FROM `from` WHERE `filter` AND $CONDITIONS. The filter may be empty.
  std::string select;
  std::string from;
  std::string filter;

  /// Every word and quoted name, and in lower case the functions called anywhere and outside any subquery.
  std::set<std::string> names;
  std::set<std::string> functions;
  std::set<std::string> outer_functions;
  bool ordered_without_limit = false;

  /// The query with `conditions`, in brackets, in place of each $CONDITIONS.
  std::string with(std::string_view conditions) const;
};

QueryShape scan_query(std::string_view sql, const Dialect& dialect);

struct SqlWord {
  /// A name is without its quotes.
  std::string text;
  bool is_quoted = false;
};

/// All but its comments: words, names, strings with their quotes, and signs.
std::vector<SqlWord> words_of(std::string_view sql, const Dialect& dialect);

struct SqlStatement {
  std::string text;
  /// Its first word, in lower case.
  std::string verb;
};

/// Those between the semicolons of a script.
std::vector<SqlStatement> split_statements(std::string_view sql, const Dialect& dialect);

}  // namespace ladle::db
