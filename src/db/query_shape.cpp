#include "db/query_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <ranges>
#include <span>

namespace ladle::db {
namespace {

constexpr size_t kNone = std::string_view::npos;

struct Token {
  enum class Type : uint8_t { kWord, kQuotedName, kOther };
  Type type;
  std::string_view text;
  std::string word;  // A kWord in lower case.
  int depth = 0;
  bool in_subquery = false;
};

bool is_word_part(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

class Lexer {
 public:
  Lexer(std::string_view sql, const Dialect& dialect) : sql_(sql), dialect_(dialect) {}

  std::vector<Token> tokens() {
    std::vector<Token> tokens;
    while (at_ < sql_.size()) {
      if (skip_blank_or_comment()) continue;
      const size_t start = at_;
      const Token::Type type = skip_token();
      const std::string_view text = sql_.substr(start, at_ - start);
      tokens.push_back({.type = type, .text = text, .word = type == Token::Type::kWord ? lower(text) : ""});
    }
    return tokens;
  }

 private:
  bool next_is(std::string_view text) const { return sql_.substr(at_).starts_with(text); }
  bool next_is_code_comment() const { return dialect_.mysql_syntax && (next_is("/*!") || next_is("/*M!")); }
  void skip_past(std::string_view end, size_t from) {
    const size_t found = sql_.find(end, from);
    at_ = found == kNone ? sql_.size() : found + end.size();
  }

  bool skip_blank_or_comment() {
    const bool dashes = next_is("--") && (!dialect_.mysql_syntax || trim(sql_.substr(at_ + 2, 1)).empty());
    if (dashes || (dialect_.mysql_syntax && next_is("#"))) {
      skip_past("\n", at_);
    } else if (next_is("/*") && !next_is_code_comment()) {
      at_ += 2;
      for (int open = 1; open > 0 && at_ < sql_.size();) {
        const int step = static_cast<int>(dialect_.postgres_syntax && next_is("/*")) - static_cast<int>(next_is("*/"));
        open += step;
        at_ += step == 0 ? 1 : 2;
      }
    } else if (std::isspace(static_cast<unsigned char>(sql_[at_])) != 0) {
      ++at_;
    } else {
      return false;
    }
    return true;
  }

  void skip_quoted(char close, bool backslashes) {
    for (++at_; at_ < sql_.size(); ++at_) {
      const bool doubled = sql_[at_] == close && at_ + 1 < sql_.size() && sql_[at_ + 1] == close;
      if (doubled || (backslashes && sql_[at_] == '\\')) {
        ++at_;
      } else if (sql_[at_] == close) {
        break;
      }
    }
    at_ = std::min(at_ + 1, sql_.size());
  }

  Token::Type skip_word() {
    const size_t start = at_;
    while (at_ < sql_.size() && is_word_part(sql_[at_])) ++at_;
    const std::string_view word = sql_.substr(start, at_ - start);
    if (!dialect_.postgres_syntax) return Token::Type::kWord;
    if (const size_t tag_end = word.find('$', 1); word.starts_with('$') && tag_end != kNone) {
      skip_past(word.substr(0, tag_end + 1), start + tag_end + 1);
    } else if (equal_ignoring_case(word, "e") && next_is("'")) {
      skip_quoted('\'', true);
    } else {
      return Token::Type::kWord;
    }
    return Token::Type::kOther;
  }

  Token::Type skip_token() {
    const char c = sql_[at_];
    if (is_word_part(c)) return skip_word();
    if (c == '"' || c == '`' || (c == '[' && dialect_.bracket_names)) {
      skip_quoted(c == '[' ? ']' : c, c == '"' && dialect_.backslash_escapes);
      return Token::Type::kQuotedName;
    }
    if (c == '\'') {
      skip_quoted(c, dialect_.backslash_escapes);
    } else if (next_is_code_comment()) {
      skip_past("*/", at_);
    } else {
      at_ += next_is("||") ? 2 : 1;
    }
    return Token::Type::kOther;
  }

  std::string_view sql_;
  const Dialect& dialect_;
  size_t at_ = 0;
};

void mark_nesting(std::span<Token> tokens) {
  std::vector<bool> subquery{false};
  for (Token& token : tokens) {
    if (token.text == ")" && subquery.size() > 1) subquery.pop_back();
    if (token.word == "select" && subquery.size() > 1) subquery.back() = true;
    token.depth = static_cast<int>(subquery.size()) - 1;
    token.in_subquery = subquery.back();
    if (token.text == "(") subquery.push_back(subquery.back());
  }
}

// `list` has a space on both sides of every word.
bool among(const Token& token, std::string_view list) {
  return !token.word.empty() && list.contains(" " + token.word + " ");
}

size_t find_outer(std::span<const Token> tokens, std::string_view words) {
  const auto found = std::ranges::find_if(tokens, [&](const Token& t) { return t.depth == 0 && among(t, words); });
  return found - tokens.begin();
}

std::string text_of(std::span<const Token> tokens) {
  return tokens.empty() ? "" : std::string(tokens.front().text.begin(), tokens.back().text.end());
}

// A name is without its quotes.
SqlWord word_of(const Token& token) {
  if (token.type != Token::Type::kQuotedName || token.text.size() < 2) return {.text = std::string(token.text)};
  const std::string quote(1, token.text.back());
  return {.text = replace_all(token.text.substr(1, token.text.size() - 2), quote + quote, quote), .is_quoted = true};
}

std::string obstacle_in(const Token& token, const Dialect& dialect) {
  constexpr std::string_view kAnywhere = " limit offset fetch over tablesample into ";
  constexpr std::string_view kOutermost = " distinct distinctrow group having union intersect except window ";
  constexpr std::string_view kClocks =
      " current_timestamp current_time localtime localtimestamp utc_timestamp utc_time ";
  if (among(token, kAnywhere) || among(token, kClocks) || (token.depth == 0 && among(token, kOutermost))) {
    return fmt::format("the query uses {}", token.text);
  }
  if (dialect.mysql_syntax && token.text == "@") return "the query uses a variable";
  if (token.text.starts_with("/*")) return "the query has code in a comment";
  return "";
}

// Fills in the shape's clauses, or returns its obstacle.
std::string take_apart(std::span<const Token> tokens, const Dialect& dialect, QueryShape& shape) {
  for (const Token& token : tokens) {
    if (std::string obstacle = obstacle_in(token, dialect); !obstacle.empty()) return obstacle;
  }
  const size_t from = find_outer(tokens, " from ");
  const size_t where = find_outer(tokens, " where ");
  const size_t end = find_outer(tokens, " order for lock ");
  const auto marker = static_cast<size_t>(std::ranges::find(tokens, kConditions, &Token::text) - tokens.begin());
  if (shape.pieces.size() != 2 || tokens.front().word != "select" || from > where || where > marker || marker > end ||
      tokens[marker].in_subquery) {
    return "$CONDITIONS is not once in the WHERE clause of a plain SELECT";
  }
  const auto clause = tokens.subspan(where + 1, end - where - 1);
  if (std::ranges::any_of(clause, [&](const Token& t) {
        return t.depth == 0 && (among(t, " or xor ") || (dialect.mysql_syntax && t.text == "||"));
      })) {
    return "the query has an OR beside $CONDITIONS";
  }
  size_t first = marker;
  size_t last = marker;
  while (last + 1 < end && tokens[first - 1].text == "(" && tokens[last + 1].text == ")") --first, ++last;
  if (tokens[first].depth > 0 || !among(tokens[first - 1], " where and ") ||
      (last + 1 < end && tokens[last + 1].word != "and")) {
    return "$CONDITIONS is not joined to the rest of the WHERE clause by AND";
  }
  shape.select = text_of(tokens.first(from));
  shape.from = text_of(tokens.subspan(from + 1, where - from - 1));
  shape.filter = replace_all(text_of(clause), kConditions, kAlwaysTrue);
  const std::string bare = replace_all(replace_all(lower(shape.filter), " ", ""), "1=1", "");
  if (replace_all(bare, "and", "").find_first_not_of("()\n\t") == kNone) shape.filter.clear();
  return "";
}

}  // namespace

std::string QueryShape::with(std::string_view conditions) const {
  return join(pieces, fmt::format("({})", conditions));
}

std::vector<SqlWord> words_of(std::string_view sql, const Dialect& dialect) {
  return {std::from_range, Lexer(sql, dialect).tokens() | std::views::transform(word_of)};
}

std::vector<SqlStatement> split_statements(std::string_view sql, const Dialect& dialect) {
  std::vector<SqlStatement> statements;
  const std::vector<Token> tokens = Lexer(sql, dialect).tokens();
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::ranges::find(first, tokens.end(), ";", &Token::text);
    if (first != end) statements.push_back({.text = text_of({first, end}), .verb = first->word});
    first = end == tokens.end() ? end : end + 1;
  }
  return statements;
}

QueryShape scan_query(std::string_view sql, const Dialect& dialect) {
  std::vector<Token> tokens = Lexer(sql, dialect).tokens();
  while (!tokens.empty() && tokens.back().text == ";") tokens.pop_back();
  mark_nesting(tokens);

  QueryShape shape;
  const char* piece = sql.begin();
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.text == kConditions) {
      shape.pieces.emplace_back(piece, token.text.begin());
      piece = token.text.end();
    } else if (token.type != Token::Type::kOther) {
      std::string name = word_of(token).text;
      if (i + 1 < tokens.size() && tokens[i + 1].text == "(") {
        shape.functions.insert(lower(name));
        if (!token.in_subquery) shape.outer_functions.insert(lower(name));
      }
      shape.names.insert(std::move(name));
    }
  }
  shape.pieces.emplace_back(piece, tokens.empty() ? piece : tokens.back().text.end());
  shape.ordered_without_limit =
      find_outer(tokens, " order ") < tokens.size() && find_outer(tokens, " limit fetch for lock ") == tokens.size();
  shape.obstacle = take_apart(tokens, dialect, shape);
  return shape;
}

}  // namespace ladle::db
