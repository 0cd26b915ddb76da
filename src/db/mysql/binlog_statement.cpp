#include "db/mysql/binlog_statement.h"

#include <algorithm>

#include "db/query_shape.h"
#include "types/utf8.h"

namespace ladle::db::mysql {
namespace {

using Effect = LoggedStatement::Effect;

bool is_listed_word(std::string_view list, const SqlWord& word) {
  return !word.is_quoted && list.contains(fmt::format(" {} ", lower(word.text)));
}

// What is in a comment such as /*!50100 ... */ was run.
std::string without_version_marks(std::string_view sql) {
  std::string text = replace_all(sql, "/*M!", "/*!");
  for (size_t at = 0; (at = text.find("/*!", at)) != std::string::npos;)
    text.replace(at, text.find_first_not_of("0123456789", at + 3) - at, " ");
  return text;
}

class StatementReader {
 public:
  StatementReader(std::string_view sql, const std::string& database)
      : words_(words_of(without_version_marks(sql), {.backslash_escapes = true, .mysql_syntax = true})),
        database_(database) {}

  LoggedStatement read() {
    // MariaDB's SET STATEMENT ... FOR.
    if (take(" set ")) {
      if (!take(" statement ")) return {};
      while (at_ < words_.size() && !take(" for ")) ++at_;
    }
    if (take(" rollback ")) return {.effect = at_ == words_.size() ? Effect::kRollBack : Effect::kRollBackPart};
    if (take(" truncate ")) {
      take(" table ");
      return {.effect = Effect::kTruncate, .tables = {take_table()}};
    }
    if (take(" alter ")) return read_alter();
    if (take(" drop rename ")) return read_removal();
    if (take(" create ")) return take(" or ") && take(" replace ") ? read_removal(true) : LoggedStatement();
    if (take(" analyze flush grant install optimize release repair revoke savepoint uninstall ")) return {};
    // Amazon's servers keep their heartbeat there.
    if (take(" insert ") && take(" into ") && take_table().schema == "mysql") return {};
    return {.effect = Effect::kUnknown};
  }

 private:
  bool take(std::string_view list) {
    const bool is_next = at_ < words_.size() && is_listed_word(list, words_[at_]);
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  std::string take_name() { return at_ < words_.size() ? words_[at_++].text : ""; }

  TableName take_table() {
    std::string name = take_name();
    return take(" . ") ? TableName{.schema = std::move(name), .name = take_name()}
                       : TableName{.schema = database_, .name = std::move(name)};
  }

  void skip_if_exists() {
    if (take(" if ")) take(" exists ");
  }

  LoggedStatement read_removal(bool names_one = false) {
    const bool is_database = take(" database schema ");
    if (!is_database && !take(" table tables ")) return {};
    skip_if_exists();
    if (is_database) return {.effect = Effect::kAlter, .tables = {{.schema = take_name()}}};
    LoggedStatement statement{.effect = Effect::kAlter, .tables = {take_table()}};
    while (!names_one && at_ < words_.size()) statement.tables.push_back(take_table());
    return statement;
  }

  // Adding a column or an index changes no value that was there.
  LoggedStatement read_alter() {
    constexpr std::string_view kChanging =
        " after alter change convert drop engine first modify partition rename tablespace versioning ";
    take(" online ");
    bool may_change = take(" ignore ");
    if (!take(" table ")) return {};
    skip_if_exists();
    std::vector<TableName> tables{take_table()};
    while (at_ < words_.size()) {
      if (take(" table ")) {
        tables.push_back(take_table());
      } else if (take(kChanging)) {
        may_change |= !take(" index key ");
      } else {
        ++at_;
      }
    }
    return may_change ? LoggedStatement{.effect = Effect::kAlter, .tables = std::move(tables)} : LoggedStatement();
  }

  std::vector<SqlWord> words_;
  const std::string& database_;
  size_t at_ = 0;
};

}  // namespace

LoggedStatement understand_statement(std::string_view sql, const std::string& database) {
  // The server writes these itself.
  if (sql == "BEGIN") return {.effect = Effect::kBegin};
  if (sql == "COMMIT") return {.effect = Effect::kCommit};
  for (const auto& [start, effect] : {std::pair("XA START ", Effect::kXaStart),
                                      {"XA END ", Effect::kXaEnd},
                                      {"XA COMMIT ", Effect::kXaCommit},
                                      {"XA ROLLBACK ", Effect::kXaRollBack}}) {
    if (sql.starts_with(start)) return {.effect = effect, .xid = std::string(sql.substr(std::strlen(start)))};
  }
  LoggedStatement statement = StatementReader(sql, database).read();
  // It is in the character set of its client.
  const auto is_unreadable = [](const TableName& table) { return !is_utf8(table.schema + table.name); };
  return std::ranges::any_of(statement.tables, is_unreadable) ? LoggedStatement{.effect = Effect::kUnknown} : statement;
}

}  // namespace ladle::db::mysql
