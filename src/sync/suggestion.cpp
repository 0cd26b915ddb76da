#include "sync/suggestion.h"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "core/secret_names.h"
#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "format/json_values.h"
#include "option/database.h"

namespace ladle::sync {
namespace {

constexpr std::string_view kPasswordVariable = "${DB_PASSWORD}";

// Plain words stay bare, unless YAML would take one for something else.
std::string as_yaml(const std::string& text) {
  static const std::regex word("(?!(null|true|false|yes|no|on|off|y|n)$)[a-z_][a-z0-9_]{0,200}", std::regex::icase);
  return std::regex_match(text, word) ? text : json_string(replace_all(text, "${", "$${"));
}

std::string entry_for(db::Connection& connection, const std::string& name) {
  static const std::regex changes(
      R"((last_?)?(updated?|modified|changed?)(_?(at|on|date|time|ts))?|(date|time)_?(updated|modified)|mtime)",
      std::regex::icase);
  static const std::regex grows(R"((.{0,200}_)?(logs?|events?|history|audit|clicks?|visits?|readings?))",
                                std::regex::icase);
  const std::string head = fmt::format("  - table: {}\n", as_yaml(name));
  const std::optional<db::Table> table = connection.find_table("", name);
  std::vector<db::ResultColumn> columns;
  try {
    if (table && !table->primary_key.empty()) columns = connection.describe("SELECT * FROM " + table->sql_name);
  } catch (const Denied&) {
    columns.clear();
  }
  for (const db::ResultColumn& result : columns) {
    const Column& column = result.column;
    if ((column.kind != Kind::kTimestamp && column.kind != Kind::kInstant) || !std::regex_match(column.name, changes))
      continue;
    return fmt::format("{}    mode: merge  # if every change sets that column\n    check-column: {}\n", head,
                       as_yaml(column.name));
  }
  for (const db::ResultColumn& result : columns) {
    const Column& column = result.column;
    if (!table || table->primary_key != std::vector{column.name} || !column.is_integer() ||
        !std::regex_match(name, grows))
      continue;
    return fmt::format("{}    mode: append  # if rows never change once they are written\n    check-column: {}\n", head,
                       as_yaml(column.name));
  }
  return head + "    mode: replace\n";
}

}  // namespace

std::string suggest_file(const Arguments& arguments, const std::stop_token& stop) {
  check_connection_options(arguments);
  const db::ConnectOptions options = connect_options(arguments);
  const std::unique_ptr<db::Connection> connection = db::connect_database(options, stop);
  std::string url = arguments.text("connect");
  hide_in_url(url, "");
  const std::string stem = std::filesystem::path(options.url.database).stem();
  const std::string name = stem.empty() ? "database" : stem;

  std::string text = fmt::format(
      "# See what this would do with `ladle sync FILE --plan`, and then run `ladle sync FILE`.\n"
      "name: {}  # of the saved positions and the history\n\nfrom:\n  connect: {}\n",
      as_yaml(name), as_yaml(url));
  if (!options.url.user.empty()) text += fmt::format("  username: {}\n", as_yaml(options.url.user));
  if (const auto file = arguments.value("password-file")) {
    text += fmt::format("  password-file: {}\n", as_yaml(*file));
  } else if (options.url.password) {
    text += fmt::format("  password: {}  # from the environment, or give a password-file\n", kPasswordVariable);
  }
  text += fmt::format(
      "\nto:\n  warehouse-dir: {}  # or hive-database, iceberg-namespace, kafka-topic, or connect for a database\n"
      "  as-parquetfile: true\n\n"
      "# replace copies the whole table in each run. append adds the rows past the check column, and merge replaces\n"
      "# those by key; neither sees a delete. log applies the log of MySQL or PostgreSQL, deletes included, and "
      "--plan\n"
      "# says what the server needs for that. The modes below are guesses from the names.\n"
      "tables:\n  - table: \"*\"  # also those that appear later\n",
      as_yaml("lake/" + name));
  std::vector<std::string> tables = connection->list_tables("", false);
  std::erase(tables, "ladle_commits");
  without_descendants(*connection, "", tables);
  for (const std::string& table : tables) text += entry_for(*connection, table);
  return text + "\n# exclude: [\"tmp_*\"]\n";
}

}  // namespace ladle::sync
