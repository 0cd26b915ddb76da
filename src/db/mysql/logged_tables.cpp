#include "db/mysql/logged_tables.h"

#include <algorithm>
#include <set>

#include "core/digest.h"

namespace ladle::db::mysql {
namespace {

constexpr Dialect kShownSql{.name_quote = '`', .backslash_escapes = true, .mysql_syntax = true};

/// A foreign key with an action.
struct Reference {
  TableName parent;
  std::vector<std::string> columns;
  bool on_delete = false;
  bool on_update = false;
};

// Such as: CONSTRAINT `c` FOREIGN KEY (`a`) REFERENCES `db`.`t` (`id`) ON DELETE CASCADE ON UPDATE SET NULL,
std::optional<Reference> reference_in(std::string_view line, const std::string& schema) {
  if (!line.starts_with("  CONSTRAINT ")) return std::nullopt;
  const std::vector<SqlWord> words = words_of(line, kShownSql);
  const auto is = [](std::string_view text) {
    return [text](const SqlWord& word) { return !word.is_quoted && word.text == text; };
  };
  const auto start = std::ranges::find_if(words, is("REFERENCES"));
  const auto open = std::find_if(start, words.end(), is("("));
  if (open == words.end()) return std::nullopt;
  Reference reference{.parent = {.schema = open - start > 2 ? start[1].text : schema, .name = open[-1].text}};
  for (auto word = open; word + 1 != words.end(); ++word) {
    if (word->is_quoted) reference.columns.push_back(word->text);
    const bool acts = is("CASCADE")(word[1]) || is("SET")(word[1]);
    reference.on_delete |= acts && is("DELETE")(*word);
    reference.on_update |= acts && is("UPDATE")(*word);
  }
  return reference.on_delete || reference.on_update ? std::optional(reference) : std::nullopt;
}

/// Asks about each table once. The catalog's own tables hide foreign keys from a login that may only read.
class ShownTables {
 public:
  explicit ShownTables(Session& session)
      : session_(session), logs_cascades_(session.variable("innodb_native_foreign_keys") == "0") {}

  DescribedTable describe(const TableName& given, const std::string& database) {
    const TableName name{.schema = given.schema.empty() ? database : given.schema, .name = given.name};
    DescribedTable table{.logged = {.name = given, .has_old_rows = true}, .declared = {.name = name}};
    const Shown& shown = show(name);
    std::string& obstacle = table.logged.obstacle;
    if (!shown.definition.contains("\n) ENGINE=InnoDB")) obstacle = "it is no InnoDB table";
    if (shown.definition.contains("WITH SYSTEM VERSIONING")) obstacle = "it has system versioning";
    if (shown.definition.empty()) obstacle = "it is gone, or the login may not read all of it";
    for (const Row& column : shown.columns) add_column(column, table);
    table.declared.has_hidden_columns =
        shown.definition.contains("((") || shown.definition.contains(",(") || shown.definition.contains("USING HASH");
    std::set<std::string> seen;
    if (!logs_cascades_) add_cascades(name, seen, table);
    return table;
  }

 private:
  struct Shown {
    std::string definition;
    std::vector<Row> columns;
  };

  // Empty if it cannot be shown.
  const Shown& show(const TableName& name) {
    const std::string sql = name.sql(kShownSql);
    const auto [shown, is_new] = shown_.try_emplace(sql);
    try {
      if (is_new) {
        shown->second = {.definition = text_at(session_.query("SHOW CREATE TABLE " + sql).at(0), 1),
                         .columns = session_.query("SHOW FULL COLUMNS FROM " + sql)};
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
    }
    return shown->second;
  }

  // A row has the name, type, collation, whether it takes NULL, its key, its default and any extras.
  static void add_column(const Row& row, DescribedTable& table) {
    const std::string name = text_at(row, 0);
    const std::string extra = text_at(row, 6);
    DeclaredColumn& column = table.declared.columns.emplace_back(declare_column(text_at(row, 1), text_at(row, 2)));
    column.is_generated = extra.contains("VIRTUAL") || extra.contains("STORED");
    if (column.family == TypeFamily::kUnknown)
      table.logged.obstacle = fmt::format("Ladle cannot read the type of '{}' from the log", name);
    if (text_at(row, 4) == "PRI") table.logged.key.push_back(name);
    table.logged.layout.columns.push_back(
        {.name = name,
         .type = stable_digest(text_at(row, 1) + column.charset),
         .starts_null = text_at(row, 3) == "YES" && !row.at(5) && !column.is_generated});
  }

  void add_cascades(const TableName& child, std::set<std::string>& seen, DescribedTable& table) {
    if (!seen.insert(child.sql(kShownSql)).second) return;
    for (const std::string& line : split(show(child).definition, '\n')) {
      const std::optional<Reference> reference = reference_in(line, child.schema);
      if (!reference) continue;
      const std::vector<Row>& columns = show(reference->parent).columns;
      if (columns.empty())
        table.logged.obstacle =
            fmt::format("changes cascade to it from '{}', which the login may not read", reference->parent.name);
      Cascade cascade{.parent = reference->parent, .on_delete = reference->on_delete};
      for (size_t i = 0; i < columns.size() && reference->on_update; ++i) {
        if (std::ranges::contains(reference->columns, lower(text_at(columns[i], 0)), lower))
          cascade.on_update.push_back(i);
      }
      table.declared.cascades.push_back(std::move(cascade));
      uint64_t& identity = table.logged.layout.identity;
      identity = stable_digest(fmt::format("{} {}", identity, line.substr(0, line.find_last_not_of(',') + 1)));
      add_cascades(reference->parent, seen, table);
    }
  }

  Session& session_;
  bool logs_cascades_;
  std::map<std::string, Shown> shown_;
};

}  // namespace

std::vector<DescribedTable> describe_logged_tables(Session& session, std::span<const TableName> tables) {
  session.query("SET sql_quote_show_create = 1, sql_mode = ''");
  const std::string database = session.value("SELECT DATABASE()");
  ShownTables shown(session);
  return {std::from_range,
          tables | std::views::transform([&](const TableName& name) { return shown.describe(name, database); })};
}

}  // namespace ladle::db::mysql
